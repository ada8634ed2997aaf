"""The GraphQL that Makegood sends. Each must cost less than Shopify's limit of 1,000 points."""

AMOUNT = "{ presentmentMoney { amount } }"
_ADDRESS = "address1 address2 city provinceCode zip countryCodeV2"
PAGE = "pageInfo { hasNextPage endCursor }"
SCOPES = """
  currentAppInstallation { accessScopes { handle } }
  shop { customerAccountsV2 { customerAccountsVersion } }
"""
_MARKS = "sourceIdentifier customAttributes { key value }"
_WITH_PRODUCTS = "$withProducts: Boolean = false"
_TAXES = f"taxLines {{ priceSet {AMOUNT} }}"
_UNITS = "quantity lineItem { id }"
_TRANSACTIONS = f"""
  transactions {{
    id kind status errorCode createdAt gateway formattedGateway manualPaymentGateway
    parentTransaction {{ id }} amountSet {AMOUNT}
    paymentDetails {{ ... on CardPaymentDetails {{ company number }} }}
  }}
  refunds {{ id note return {{ id }} transactions(first: 10) {{ nodes {{ id status }} }} }}
"""
_FULFILLMENT_STATUS = """
  cancelledAt displayFulfillmentStatus fulfillments { status requiresShipping deliveredAt }
"""
_SUMMARY = f"""
  id name email createdAt presentmentCurrencyCode edited {_FULFILLMENT_STATUS} {_TRANSACTIONS}
  {_MARKS}  fulfillments {{ estimatedDeliveryAt trackingInfo {{ number }} }}
"""
# The paginated lists in `ORDER`, by the query that fetches their next page: size and fields.
_CONNECTIONS = {
    "order": {
        "lineItems": (
            25,
            f"""id title variantTitle sku quantity refundableQuantity unfulfilledQuantity
            variant @include(if: $withProducts) {{ id }}
            product @include(if: $withProducts) {{ id }}
            originalUnitPriceSet {AMOUNT}
            discountAllocations {{ allocatedAmountSet {AMOUNT} }} {_TAXES}
            duties {{ id price {AMOUNT} {_TAXES} }}""",
        ),
        "shippingLines": (
            5,
            f"discountedPriceSet {AMOUNT} currentDiscountedPriceSet {AMOUNT} {_TAXES}",
        ),
    },
    "fulfillment": {"fulfillmentLineItems": (25, _UNITS)},
    "refund": {
        "refundLineItems": (25, _UNITS),
        "refundShippingLines": (
            5,
            f"shippingLine {{ isRemoved }} subtotalAmountSet {AMOUNT} taxAmountSet {AMOUNT}",
        ),
        "transactions": (10, "id status"),
    },
}


def _page(owner: str, name: str, arguments: str = "") -> str:
    size, fields = _CONNECTIONS[owner][name]
    return f"{name}(first: {size}{arguments}) {{ {PAGE} nodes {{ {fields} }} }}"


def _first_pages(owner: str) -> str:
    return " ".join(_page(owner, name) for name in _CONNECTIONS[owner])


def _next_page(owner: str, name: str) -> str:
    page = _page(owner, name, ", after: $after")
    flag = f", {_WITH_PRODUCTS}" if "$withProducts" in page else ""
    return f"query ($id: ID!, $after: String{flag}) {{ {owner}(id: $id) {{ {page} }} }}"


NEXT_PAGES = {
    owner: {name: _next_page(owner, name) for name in names}
    for owner, names in _CONNECTIONS.items()
}
ACCESS = f"query {{ {SCOPES} }}"
CUSTOMER_DATA = f"""query {{
  orders(first: 1) {{ nodes {{ email shippingAddress {{ firstName phone {_ADDRESS} }} }} }}
}}"""
FIND = f"""query ($search: String!) {{
  {SCOPES}
  orders(first: 50, query: $search, sortKey: CREATED_AT, reverse: true) {{
    nodes {{ id name email confirmationNumber }}
  }}
}}"""
LIST = f"""query ($search: String!, $after: String) {{
  {SCOPES}
  orders(first: 20, after: $after, query: $search, sortKey: CREATED_AT, reverse: true) {{
    {PAGE}
    nodes {{
      {_SUMMARY}
      lineItems(first: 10) {{ nodes {{ id title variantTitle quantity currentQuantity }} }}
    }}
  }}
}}"""
ORDER = f"""query (
  $id: ID!, {_WITH_PRODUCTS}, $withReplacements: Boolean = false, $search: String
) {{
  {SCOPES}
  replacements: orders(first: 25, query: $search) @include(if: $withReplacements) {{
    nodes {{ name cancelledAt {_MARKS} }}
  }}
  order(id: $id) {{
    {_SUMMARY} {_first_pages("order")}
    taxesIncluded dutiesIncluded returnStatus disputes {{ status }} transactionsCount {{ count }}
    currentTotalPriceSet {AMOUNT} totalOutstandingSet {AMOUNT}
    originalTotalAdditionalFeesSet {AMOUNT} shippingAddress {{ {_ADDRESS} }}
    fulfillments {{
      id createdAt displayStatus trackingInfo {{ company url }} {_first_pages("fulfillment")}
      events(first: 30, sortKey: HAPPENED_AT, reverse: true) {{
        nodes {{ status happenedAt message city province country }}
      }}
    }}
    refunds {{ {_first_pages("refund")} duties {{ originalDuty {{ id }} amountSet {AMOUNT} }} }}
  }}
}}"""
EDITS = f"""query ($id: ID!, $after: String) {{
  order(id: $id) {{
    agreements(first: 3, after: $after) {{
      {PAGE}
      nodes {{
        ... on OrderEditAgreement {{
          sales(first: 30) {{
            {PAGE}
            nodes {{
              actionType lineType quantity totalAmount {AMOUNT}
              ... on ProductSale {{ lineItem {{ id }} }} ... on GiftCardSale {{ lineItem {{ id }} }}
            }}
          }}
        }}
      }}
    }}
  }}
}}"""
FULFILLMENT_ORDERS = f"""query ($id: ID!, $after: String) {{
  order(id: $id) {{
    fulfillmentOrders(first: 25, after: $after) {{ {PAGE} nodes {{ status requestStatus }} }}
  }}
}}"""
RETURNS = f"""query ($id: ID!, $after: String) {{
  order(id: $id) {{
    returns(first: 2, after: $after) {{
      {PAGE}
      nodes {{
        id name status exchangeLineItems(first: 1) {{ nodes {{ id }} }}
        returnLineItems(first: 100) {{
          nodes {{
            quantity refundedQuantity processedQuantity customerNote returnReasonNote
            ... on ReturnLineItem {{ fulfillmentLineItem {{ lineItem {{ id }} }} }}
          }}
        }}
      }}
    }}
  }}
}}"""
MONEY = f"""query ($id: ID!) {{
  order(id: $id) {{ name presentmentCurrencyCode transactionsCount {{ count }} {_TRANSACTIONS} }}
}}"""
STATE = f"""query ($id: ID!) {{
  {SCOPES}
  order(id: $id) {{
    id name {_FULFILLMENT_STATUS} shippingAddress {{ firstName lastName company phone {_ADDRESS} }}
  }}
}}"""
RETURN_REASON = """query ($handle: String!) {
  returnReasonDefinitions(first: 1, handles: [$handle]) { nodes { id deleted } }
}"""
RETURNABLE = f"""query ($id: ID!, $after: String) {{
  returnableFulfillments(orderId: $id, first: 2, after: $after) {{
    {PAGE}
    nodes {{
      returnableFulfillmentLineItems(first: 100) {{
        nodes {{ quantity fulfillmentLineItem {{ id lineItem {{ id }} }} }}
      }}
    }}
  }}
}}"""
CANCEL_JOB = """query ($id: ID!) {
  node(id: $id) { ... on OrderCancelJobResult { status errors { message } } }
}"""

REFUND = """mutation ($input: RefundInput!, $key: String!) {
  result: refundCreate(input: $input) @idempotent(key: $key) { userErrors { message } }
}"""
CANCEL = """mutation ($id: ID!, $note: String!) {
  result: orderCancel(
    orderId: $id, reason: CUSTOMER, restock: true, notifyCustomer: false, staffNote: $note
    refundMethod: { originalPaymentMethodsRefund: false }
  ) { jobResult { id } userErrors: orderCancelUserErrors { message } }
}"""
SET_ADDRESS = """mutation ($id: ID!, $address: MailingAddressInput!) {
  result: orderUpdate(input: { id: $id, shippingAddress: $address }) { userErrors { message } }
}"""
CLOSE_RETURN = """mutation ($id: ID!) {
  result: returnClose(id: $id) { userErrors { message } }
}"""
CANCEL_RETURN = """mutation ($id: ID!) {
  result: returnCancel(id: $id) { userErrors { message } }
}"""
CREATE_RETURN = """mutation ($input: ReturnInput!) {
  result: returnCreate(returnInput: $input) { userErrors { message } }
}"""
