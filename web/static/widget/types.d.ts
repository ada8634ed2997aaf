// What the server sends to the widget.

export interface Session {
  token: string;
  conversation_id: string;
  email: string | null;
  from_shop: boolean;
}

export interface Source {
  title: string;
  url: string;
  html: string;
}

export interface Message {
  author: "customer" | "agent" | "staff";
  text: string;
  html?: string;
  name?: string;
  choices?: string[];
  sources?: Source[];
}

export interface Card {
  id: string;
  state: string;
  digest: string;
  order_number: string;
  title: string;
  changes: { label: string; before: string; after: string }[];
  note: string;
  rows: { label: string; detail: string; amount: string }[];
  tone: string;
  status: string;
  front?: boolean;
}

export interface Order {
  number: string;
  status: "unfulfilled" | "shipped" | "delivered" | "cancelled";
  placed_at: string | null;
  total: string;
  items: string[];
  more_items: number;
  tracking: string[];
}

export type FeedEvent = { seq: number } & (
  | { type: "message"; data: Message }
  | { type: "action"; data: Card }
  | { type: "orders"; data: { orders: Order[] } }
  | { type: "signed_in"; data: { email: string } }
  | { type: "handoff"; data: { status: "requested" | "taken" | "ended" } }
  | { type: "run"; data: { run_id: string; status: string } }
  | { type: "sign_in" | "closed"; data: object }
);

export interface Frame {
  events?: FeedEvent[];
  writing?: { run_id: string; html: string };
}
