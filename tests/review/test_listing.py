from fairpatch.review.listing import MAX_LINE_LENGTH, MAX_LINES, listing_of


def roles(text):
    return " ".join(role for role, _ in listing_of(text).lines)


def test_a_removed_line_of_dashes_is_not_taken_for_a_header():
    diff = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n same\n--- a/y\n+++ b/y\n@@ -0,0 +1 @@\n+y\n"
    assert roles(diff) == "file file hunk removed added plain file file hunk added"
    assert (listing_of(diff).added, listing_of(diff).removed) == (2, 1)


def test_a_script_is_not_coloured_as_a_diff():
    assert roles("cat <<END\n- one\n+ two\nEND\n") == "plain plain plain plain"


def test_windows_line_ends_are_line_ends():
    assert listing_of("one\r\ntwo\r\n").lines == [("plain", "one"), ("plain", "two")]


def test_what_is_too_long_to_show_is_counted():
    listing = listing_of("x" * (MAX_LINE_LENGTH + 5) + "\n@@\n" + "+y\n" * MAX_LINES)
    assert listing.lines[0][1].endswith("x [5 more characters not shown]")
    assert (len(listing.lines), listing.omitted, listing.added) == (MAX_LINES, 2, MAX_LINES)
