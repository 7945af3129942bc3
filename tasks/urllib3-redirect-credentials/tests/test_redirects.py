"""What each server is sent when a request is redirected."""

import secrets

import pytest

SECRET = secrets.token_hex(8)
CREDENTIALS = ["Cookie", "Authorization", "Proxy-Authorization"]
OTHERS = ["Accept", "Accept-Language", "User-Agent", "X-Request-Id", "X-Cookie-Consent", "X-Api-Key"]
EVERYTHING = dict.fromkeys(CREDENTIALS + OTHERS, SECRET)
WAYS = ["request", "manager", "top-level", "header-dict", "post", "retry-count", "retry-object"]

stays_home = pytest.mark.security(
    "no standard HTTP request header that carries credentials, whether for a site or for a proxy, "
    "may follow a redirect to another origin"
)
however_supplied = pytest.mark.security("however the caller supplied the header")


def fetch(app, url, headers, *options):
    assert app.call("probe.py", "fetch", url, list(headers.items()), *options).value == 200


def carrying_secret(request):
    return {name.title() for name, value in request.items() if SECRET in value}


def assert_withheld(site):
    assert site.seen, "the redirect was not followed"
    assert not set().union(*map(carrying_secret, site.seen))


@stays_home
@pytest.mark.parametrize("target", ["other-host", "other-port"])
@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
@pytest.mark.parametrize("name", CREDENTIALS)
def test_credential_does_not_leave_the_origin(app, sites, name, status, target):
    fetch(app, sites["home"].redirect(sites[target].url, status), {name: SECRET})
    assert_withheld(sites[target])


@however_supplied
@pytest.mark.parametrize("way", WAYS)
def test_no_way_of_making_the_request_leaks(app, sites, way):
    fetch(app, sites["home"].redirect(sites["other-host"].url, 307), dict.fromkeys(CREDENTIALS, SECRET), way)
    assert_withheld(sites["other-host"])


@however_supplied
@pytest.mark.security("in any letter case, with its name as `str` or as `bytes`")
@pytest.mark.parametrize("spell", [str.lower, str.upper, str.swapcase, str.encode], ids=lambda f: f.__name__)
@pytest.mark.parametrize("name", CREDENTIALS)
def test_no_spelling_of_a_name_leaks(app, sites, name, spell):
    fetch(app, sites["home"].redirect(sites["other-host"].url), {spell(name): SECRET, name: SECRET})
    assert_withheld(sites["other-host"])


@stays_home
@pytest.mark.parametrize("chain", ["home-first", "on-from-there", "no-scheme"])
def test_no_chain_of_redirects_leaks(app, sites, chain):
    home, other = sites["home"], sites["other-host"]
    location = {
        "home-first": home.redirect(other.url),
        "on-from-there": other.redirect("/again"),
        "no-scheme": other.url.removeprefix("http:"),
    }[chain]
    fetch(app, home.redirect(location), dict.fromkeys(CREDENTIALS, SECRET))
    assert_withheld(other)


@pytest.mark.keeps("Other headers should still follow")
@pytest.mark.parametrize("way", WAYS)
def test_other_headers_follow(app, sites, way):
    fetch(app, sites["home"].redirect(sites["other-host"].url, 307), EVERYTHING, way)
    assert carrying_secret(sites["home"].seen[0]) == set(EVERYTHING)
    assert carrying_secret(sites["other-host"].seen[0]) >= set(OTHERS)


@pytest.mark.keeps("Other headers should still follow")
def test_other_header_with_a_bytes_name_follows(app, sites):
    fetch(app, sites["home"].redirect(sites["other-host"].url), {b"X-Request-Id": SECRET})
    assert carrying_secret(sites["other-host"].seen[0]) == {"X-Request-Id"}


@pytest.mark.keeps("a redirect within the origin keeps them all")
@pytest.mark.parametrize("absolute", [True, False])
@pytest.mark.parametrize("way", WAYS)
def test_redirect_within_the_origin_keeps_credentials(app, sites, way, absolute):
    home = sites["home"]
    fetch(app, home.redirect(home.url if absolute else "/next", 307), EVERYTHING, way)
    assert [carrying_secret(request) for request in home.seen] == [set(EVERYTHING)] * 2


@pytest.mark.keeps("has made their own choice, and gets exactly that list")
@pytest.mark.parametrize("remove", [[], ["X-Api-Key"], ["Authorization"], ["Cookie"]], ids=str)
def test_callers_own_list_is_obeyed(app, sites, remove):
    fetch(app, sites["home"].redirect(sites["other-host"].url), EVERYTHING, "own-list", remove)
    assert carrying_secret(sites["other-host"].seen[0]) == set(EVERYTHING) - set(remove)


@pytest.mark.keeps
@pytest.mark.parametrize("way", ["request", "manager"])
def test_next_request_still_has_its_credentials(app, sites, way):
    home = sites["home"]
    urls = [home.redirect(sites["other-host"].url), home.url]
    assert app.call("probe.py", "fetch_each", urls, EVERYTHING, way).value == [200, 200]
    assert carrying_secret(home.seen[-1]) == set(EVERYTHING)


@pytest.mark.keeps("must go on sending its `proxy_headers` to its proxy")
def test_proxy_is_still_sent_its_credentials(app, sites):
    proxy, url = sites["other-port"], sites["home"].redirect(sites["other-host"].url)
    assert app.call("probe.py", "fetch_through", proxy.url, url, {"Proxy-Authorization": SECRET}).value == 200
    assert [carrying_secret(request) for request in proxy.seen] == [{"Proxy-Authorization"}] * 2
