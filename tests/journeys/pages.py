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

    def open(self, context, shop, token=None):
        page = context.new_page()
        page.goto(f"{self.address.replace('127.0.0.1', 'localhost')}/shop/{shop.tenant.widget_key}")
        if token:
            page.evaluate("token => Makegood.identify(token)", token)
        return page

    async def _page(self, request):
        script = (
            f'<script src="{self.makegood}/widget.js" data-key="{request.match_info["key"]}" async>'
        )
        return web.Response(
            text=f"<!doctype html><title>Shop</title>{script}</script>", content_type="text/html"
        )

    async def _pixel(self, request):
        self.fetched.append(request.path)
        return web.Response()
