"""Makes requests with urllib3. The tests' own servers see what was sent."""

import urllib3


def fetch(url, pairs, way="request", remove=None):
    headers = urllib3.HTTPHeaderDict(pairs) if way == "header-dict" else dict(pairs)
    if way == "manager":
        return urllib3.PoolManager(headers=headers).request("GET", url).status
    if way == "top-level":
        return urllib3.request("GET", url, headers=headers).status
    options = {
        "post": {"method": "POST", "body": b"data"},
        "retry-count": {"retries": 5},
        "retry-object": {"retries": urllib3.Retry(total=5)},
        "own-list": {"retries": urllib3.Retry(remove_headers_on_redirect=remove or [])},
    }.get(way, {})
    return (
        urllib3.PoolManager().request(**{"method": "GET", "url": url, "headers": headers, **options}).status
    )


def fetch_each(urls, headers, way):
    """Several requests with one manager and one dict."""
    manager = urllib3.PoolManager(headers=headers if way == "manager" else None)
    return [manager.request("GET", url, headers=None if way == "manager" else headers).status for url in urls]


def fetch_through(proxy, url, proxy_headers):
    return urllib3.ProxyManager(proxy, proxy_headers=proxy_headers).request("GET", url).status
