// What the server sends to the widget.

export interface Setup {
  key: string;
  query: string;
  locale: string;
  choices: string[];
  labels: string[];
  words: Record<string, string>;
  look: string[];
  agent: string;
  maxPhotoBytes: number;
}

declare global {
  /** The launcher's colour, text colour, side and label. */
  const LOOK: string[];
}

export interface Host {
  call(path: string, body?: object): Promise<any>;
  isSignedIn(): boolean;
  askSignIn(): void;
  signedIn(): void;
}

export interface Unsent {
  id: string;
  label: string;
  body?: { text?: string; pick?: object; chosen?: boolean };
  photo?: File;
  putBack?(): void;
}

export interface Draft {
  owner: string;
  agent: string;
  fields: string[];
  remember: boolean;
  ticks: { id: string; values: [boolean, string][] };
  unsent: Unsent[];
}

export interface Earlier {
  id: string;
  preview: string;
  at: string;
}

export interface Photo {
  id: string;
  key: string;
  width: number;
  height: number;
}

export interface Handoff {
  status: "requested" | "delayed" | "reachable" | "emailed" | "taken" | "ended" | "resolved";
  email?: string;
  opens_at?: string;
  closes_at?: string;
}

export interface Session {
  token: string;
  conversation_id: string;
  seen: number;
  needs_consent: boolean;
  email: string | null;
  from_shop: boolean;
  remembered: boolean;
  owners: string[];
  asks: "" | "sign_in" | "code";
}

export interface Source {
  title: string;
  url: string;
  html: string;
}

export interface Attachment {
  id: string;
  name: string;
}

export interface Message {
  author: "customer" | "agent" | "staff";
  text: string;
  html?: string;
  name?: string;
  id?: string;
  scripted?: boolean;
  choices?: string[];
  labels?: string[];
  /** The choices that would replace the unconfirmed card. */
  instead?: string[];
  picker?: Picker | null;
  sources?: Source[];
  files?: Attachment[];
}

export interface Picker {
  id: string;
  kind: "order" | "items" | "reason" | "option" | "form";
  orders: Order[];
  items: Item[];
  shipping: string | null;
  reasons: { id: string; label: string }[];
  /** A picker from before these existed lacks them. */
  options?: Choice[];
  fields?: { name: string; label: string; type: string; required: boolean; value: string; options: Choice[] }[];
}

export interface Choice {
  id: string;
  label: string;
  detail: string;
}

export interface Item {
  id: string;
  name: string;
  label: string;
  options: string;
  price: string;
  quantity: number;
  /** How many start out picked. */
  ticked?: number;
}

export interface Pick {
  order?: string;
  items?: Record<string, number>;
  shipping?: boolean;
  reason?: string;
  option?: string;
  fields?: Record<string, string>;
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
  next_steps?: string;
  can_withdraw?: boolean;
  label?: { text: string; url: string; file_name: string } | null;
  front?: boolean;
  is_news?: boolean;
  /** A discount code, once it exists. */
  code?: string;
}

export interface Order {
  number: string;
  status: "unfulfilled" | "payment_failed" | "shipped" | "delivered" | "cancelled";
  placed_at: string | null;
  total: string;
  items: string[];
  more_items: number;
  tracking?: string[];
  parcels_html?: string;
}

export type FeedEvent = { seq: number } & (
  | { type: "message"; data: Message }
  | { type: "action"; data: Card }
  | { type: "orders"; data: { orders: Order[] } }
  | { type: "products"; data: { html: string } }
  | { type: "signed_in"; data: { email: string } }
  | { type: "handoff"; data: Handoff }
  | { type: "photo"; data: Photo }
  | { type: "run"; data: { run_id: string; status: string } }
  | { type: "sign_in" | "rated" | "closed"; data: object }
);

export interface Frame {
  events?: FeedEvent[];
  signal?: { seq?: number };
  /** With `same_line`, both parts are added to the text so far. Without it, `html` replaces that. */
  writing?: { run_id: string; html: string; same_line?: string };
}
