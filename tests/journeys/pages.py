from aiohttp import web

from tests.simulators.server import Server


class Chat:
    """The widget, opened on a page."""

    def __init__(self, page):
        self.page, self.frame = page, page.frame_locator("iframe")
        page.get_by_role("button", name="Support chat").click()
        self.box = self.frame.get_by_label("Message")
        self.log = self.frame.get_by_role("log")
        self.card = self.frame.locator(".card.action")

    def press(self, label):
        self.frame.get_by_role("button", name=label, exact=True).click()

    def write(self, text):
        self.box.fill(text)
        self.box.press("Enter")


class MerchantSite(Server):
    """A shop's own site, on another origin than Makegood's."""

    def __init__(self, makegood):
        self.makegood, self.fetched = makegood, []

    def routes(self):
        return [web.get("/shop/{key}", self._page), web.get("/pixel.png", self._pixel)]

    def open(self, context, shop, token=None, agent=""):
        page, address = context.new_page(), self.address.replace("127.0.0.1", "localhost")
        page.goto(f"{address}/shop/{shop.tenant.widget_key}?agent={agent}")
        if token:
            page.evaluate("token => Makegood.identify(token)", token)
        return page

    async def _page(self, request):
        data = f'data-key="{request.match_info["key"]}" data-agent="{request.query["agent"]}"'
        script = f'<script src="{self.makegood}/widget.js" {data} async>'
        return web.Response(
            text=f"<!doctype html><title>Shop</title>{script}</script>", content_type="text/html"
        )

    async def _pixel(self, request):
        self.fetched.append(request.path)
        return web.Response()


def open_desk(context, shop, path, member=None):
    cookie = {"name": "sessionid", "value": shop.desk(member).session, "url": shop.site.address}
    context.add_cookies([cookie])
    page = context.new_page()
    page.goto(f"{shop.site.address}/t/{shop.slug}/{path}")
    return page
