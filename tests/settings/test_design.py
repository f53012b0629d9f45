import pytest

from helpers import design_for

LONG = "Look at both faces for as long as you like, and then choose the one that you prefer. " * 2


@pytest.mark.parametrize(
    ("before", "now", "edits"),
    [
        ("", 'language = "ja"', ["language was 'en' and is now 'ja'"]),
        ("trials = 50", "", ["trials was 50 and is now 100"]),
        ("", "trials = 20", ["trials was 100 and is now 20"]),
        ("trials = 100", 'name = "renamed"', []),
        ('[text]\nthanks = "Bye"', "", ["text.thanks was 'Bye' and is now 'That is the end."]),
        (
            "",
            '[[tasks]]\nname = "attractive"\n[[tasks]]\nname = "cute"',
            ["tasks.2.name was not set and is now 'cute'"],
        ),
        (
            '[[tasks]]\nname = "attractive"\n[[tasks]]\nname = "cute"',
            "",
            ["tasks.2.name was 'cute' and is now not set"],
        ),
        (
            f'[text]\ninstructions = "{LONG}Be quick."',
            f'[text]\ninstructions = "{LONG}Be slow."',
            ["text.instructions was '…ne that you prefer. Be quick.' and is now '…ne that you prefer. Be slow.'"],
        ),
    ],
)
def test_only_what_was_edited_is_named(before, now, edits):
    found = design_for(now).edits_since(design_for(before))
    assert len(found) == len(edits) and all(map(str.startswith, found, edits, strict=True)), found
