import re


def test_a_browser_keeps_only_this_editions_files(site):
    page = site.http.get("/accounts/login/").text
    address, edition = re.search(r'href="(/static/(\w+)/base\.css)"', page).groups()
    present, other, missing = (
        site.http.get(path)
        for path in (address, address.replace(edition, "0123456789"), f"{address}.map")
    )
    assert (present.status_code, other.text, missing.status_code) == (200, present.text, 404)
    assert [one.headers["Cache-Control"] for one in (present, other, missing)] == [
        "public, max-age=31536000, immutable",
        "max-age=0, public",
        "no-store",
    ]
