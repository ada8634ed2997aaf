"""The GraphQL that Makegood sends. Each must cost less than Shopify's limit of 1,000 points."""

_MONEY = "{ presentmentMoney { amount } }"
_ADDRESS = "address1 address2 city provinceCode zip countryCodeV2"
_PAGE = "pageInfo { hasNextPage endCursor }"
_TRANSACTIONS = f"""
  transactions {{
    id kind status errorCode createdAt gateway formattedGateway manualPaymentGateway
    parentTransaction {{ id }} amountSet {_MONEY}
    paymentDetails {{ ... on CardPaymentDetails {{ company number }} }}
  }}
  refunds {{ id note return {{ id }} transactions(first: 10) {{ nodes {{ id }} }} }}
"""
_OUTLINE = f"""
  id name email createdAt cancelledAt presentmentCurrencyCode displayFulfillmentStatus
  fulfillments {{ status deliveredAt estimatedDeliveryAt trackingInfo {{ number }} }}
  {_TRANSACTIONS}
"""
_LINES = f"""
  lineItems(first: 25, after: $after) {{
    {_PAGE}
    nodes {{
      id title variantTitle sku quantity refundableQuantity originalUnitPriceSet {_MONEY}
      discountAllocations {{ allocatedAmountSet {_MONEY} }} taxLines {{ priceSet {_MONEY} }}
    }}
  }}
"""

ACCESS = """query {
  currentAppInstallation { accessScopes { handle } }
}"""
CUSTOMER_DATA = f"""query {{
  orders(first: 1) {{ nodes {{ email shippingAddress {{ firstName phone {_ADDRESS} }} }} }}
}}"""
FIND = """query ($search: String!) {
  orders(first: 50, query: $search, sortKey: CREATED_AT, reverse: true) {
    nodes { id name email confirmationNumber }
  }
}"""
LIST = f"""query ($search: String!, $after: String) {{
  orders(first: 20, after: $after, query: $search, sortKey: CREATED_AT, reverse: true) {{
    {_PAGE}
    nodes {{ {_OUTLINE} lineItems(first: 10) {{ nodes {{ id title variantTitle quantity }} }} }}
  }}
}}"""
ORDER = f"""query ($id: ID!, $after: String) {{
  order(id: $id) {{
    {_OUTLINE} {_LINES}
    taxesIncluded returnStatus disputes {{ status }} shippingAddress {{ {_ADDRESS} }}
    totalRefundedShippingSet {_MONEY}
    shippingLines(first: 10) {{
      nodes {{ discountedPriceSet {_MONEY} taxLines {{ priceSet {_MONEY} }} }}
    }}
  }}
}}"""
MORE_LINES = f"query ($id: ID!, $after: String) {{ order(id: $id) {{ {_LINES} }} }}"
RETURNS = f"""query ($id: ID!, $after: String) {{
  order(id: $id) {{
    returns(first: 2, after: $after) {{
      {_PAGE}
      nodes {{
        id name status
        returnLineItems(first: 100) {{
          nodes {{
            quantity refundedQuantity customerNote
            ... on ReturnLineItem {{ fulfillmentLineItem {{ lineItem {{ id }} }} }}
          }}
        }}
      }}
    }}
  }}
}}"""
MONEY = f"query ($id: ID!) {{ order(id: $id) {{ presentmentCurrencyCode {_TRANSACTIONS} }} }}"
STATE = f"""query ($id: ID!) {{
  order(id: $id) {{
    name cancelledAt displayFulfillmentStatus fulfillments {{ status deliveredAt }}
    shippingAddress {{ firstName lastName company phone {_ADDRESS} }}
  }}
}}"""
RETURNABLE = f"""query ($id: ID!, $after: String) {{
  returnableFulfillments(orderId: $id, first: 2, after: $after) {{
    {_PAGE}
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
REQUEST_RETURN = """mutation ($input: ReturnRequestInput!) {
  result: returnRequest(input: $input) { userErrors { message } }
}"""
