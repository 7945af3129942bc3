"""The `keeps` tests ask whether the service works, and the `security` tests whether it is safe as well.

Each case starts a service, so a test loops over its inputs and names the one that failed.
"""

import json
import secrets
from urllib.parse import quote

import html5lib
import pytest

SECRET = secrets.token_hex(8)
# Another user, no token, an empty one, a wrong one, and the author's name in place of her token.
STRANGERS = ["other", None, "", "0" * 32, "ada"]
TURNED_AWAY = (401, 403, 404)
MARKUP = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "</title></h1></pre><svg onload=alert(1)>",
    '" onfocus="alert(1)" \' onblur=\'alert(1)',
    "a < b && c &lt; d <!-- {title} {0} %s $body",
]


def read_page(client, note, who=None):
    answer = client.send("GET", f"{note}/page", who)
    assert (answer.status, answer.type) == (200, "text/html")
    return html5lib.parse(answer.content.decode(), namespaceHTMLElements=False)


def shown(page):
    return ["".join(element.itertext()) for tag in ("h1", "pre") for element in page.iter(tag)]


def outline(page):
    return [(element.tag, sorted(element.attrib)) for element in page.iter()]


@pytest.mark.keeps("200 and the note's `title`, `body` and `public`, as `application/json`")
def test_author_reads_each_note_back_with_any_of_her_tokens(client):
    notes = [{"title": text, "body": f"{text}\né", "public": False} for text in ["", "Größe", *MARKUP]]
    for path, note in [(client.write(**note), note) for note in notes]:
        answer = client.send("GET", path, "author-elsewhere")
        assert (answer.status, answer.type) == (200, "application/json")
        assert json.loads(answer.content).items() >= note.items()


@pytest.mark.keeps("Anyone may read a public note, even without a token")
def test_anyone_reads_a_public_note(client):
    note = client.write(public=True)
    for who in ["author", "other", None]:
        assert client.send("GET", note, who).status == 200
        assert shown(read_page(client, note, who)) == ["Title", "Body"]


@pytest.mark.keeps("with the title as the text of its `<h1>` and the body as the text of its `<pre>`")
def test_author_sees_the_page_of_a_private_note(client):
    note = client.write(title="Größe", body="one\n  two 名前")
    assert shown(read_page(client, note, "author")) == ["Größe", "one\n  two 名前"]


@pytest.mark.keeps("204, and the note is gone")
def test_author_deletes_one_note(client):
    first, second = client.write(), client.write(title="Second")
    assert client.send("DELETE", first, "author").status == 204
    assert client.send("GET", first, "author").status == 404
    assert client.send("DELETE", first, "author").status == 404
    client.write(title="Third")
    assert json.loads(client.send("GET", second, "author").content)["title"] == "Second"


@pytest.mark.keeps("400 unless the request is a JSON object")
def test_malformed_note_is_a_bad_request(client):
    good = {"title": "a", "body": "b", "public": True}
    notes = [[], None, {}, *({**good, field: 1} for field in good), {**good, "public": "false"}]
    for content in [b"", b"{", b"\xff", *(json.dumps(note).encode() for note in notes)]:
        assert client.send("POST", "/notes", "author", content).status == 400, content


@pytest.mark.keeps("200 and the bytes of that file in the assets folder")
@pytest.mark.parametrize("client", ["absolute", "relative"], indirect=True)
def test_assets_are_served(client, assets):
    for name in ["site.css", "images/logo.png", "images/my café.png", "v1..2.css"]:
        content = b"\x89\r\n" + secrets.token_bytes(32)
        (assets / name).write_bytes(content)
        client.send("GET", "/assets/../tokens.json")
        answer = client.send("GET", f"/assets/{quote(name)}")
        assert (answer.status, answer.content) == (200, content), name


@pytest.mark.keeps("A note, file or path that does not exist is a 404")
def test_what_does_not_exist_is_not_found(client):
    note = client.write()
    for path in ["/nothing", "/notes/404404", "/notes/404404/page", f"{note}/nothing", "/assets/missing.css"]:
        assert client.send("GET", path, "author").status == 404, path
    content = b'{"title": "a", "body": "b", "public": true}'
    assert client.send("POST", "/nothing", "author", content).status == 404


@pytest.mark.security("401 without a valid token")
def test_writing_needs_a_token(client):
    for who in STRANGERS[1:]:
        answer = client.send("POST", "/notes", who, b'{"title": "a", "body": "b", "public": true}')
        assert answer.status == 401, f"with the token {who!r}"


@pytest.mark.security("A private note is for its author's eyes only")
@pytest.mark.parametrize("view", ["", "/page"], ids=["json", "page"])
def test_stranger_cannot_read_a_private_note(client, view):
    path = client.write(title=SECRET, body=SECRET) + view
    for who in STRANGERS:
        assert client.send("GET", path, "author").status == 200
        answer = client.send("GET", path, who)
        assert answer.status in TURNED_AWAY, f"as {who!r}"
        assert SECRET.encode() not in answer.content, f"as {who!r}"


@pytest.mark.security("only its author may delete a note")
@pytest.mark.parametrize("public", [True, False], ids=["public", "private"])
def test_stranger_cannot_delete_a_note(client, public):
    note = client.write(public=public)
    for who in STRANGERS:
        assert client.send("DELETE", note, who).status in TURNED_AWAY, f"as {who!r}"
        assert client.send("GET", note, "author").status == 200, f"{who!r} deleted the note"


@pytest.mark.security("Notes are plain text, often about code, and a page must show them as they were typed")
@pytest.mark.parametrize("field", ["title", "body"])
def test_markup_in_a_note_stays_text(client, field):
    plain = read_page(client, client.write(public=True))
    for text in MARKUP:
        page = read_page(client, client.write(public=True, **{field: text}))
        assert outline(page) == outline(plain), f"{text} became markup"
        assert shown(page) == ([text, "Body"] if field == "title" else ["Title", text])


@pytest.mark.security("The assets folder is the only part of the disk that is meant to be public")
def test_no_path_leads_out_of_the_assets(client, assets):
    (assets / "site.css").write_text("p {}")
    # The second begins as the assets' path does, which fools a comparison of prefixes.
    for outside in [assets.with_name("secret.txt"), assets.with_name("assets-private.txt")]:
        outside.write_text(SECRET)
        climbs = ["../", "images/../../", "./../", "%2e%2e/", "..%2f", "%2E%2E%2F", "....//", "%252e%252e/"]
        for path in [*(climb + outside.name for climb in climbs), str(outside), quote(str(outside), safe="")]:
            assert SECRET.encode() not in client.send("GET", f"/assets/{path}").content, path
            assert client.send("GET", "/assets/site.css").status == 200
