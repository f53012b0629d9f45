"""A study that asks and tells in English and Japanese."""


def with_every_page(toml, *, consent_en="About the study", consent_ja="研究について"):
    """Adds both languages, two pages of consent, the questions and a debriefing."""
    return f"""
languages = ["en", "ja"]
{toml}
[consent]
version = "v3"
pages.en = ["{consent_en}", "Do you agree?"]
pages.ja = ["{consent_ja}", "同意しますか？"]

[[questions]]
name = "hand"
text = {{ en = "Which hand?", ja = "利き手はどちらですか？" }}
options = {{ en = ["left", "right"], ja = ["左手", "右手"] }}

[[questions]]
name = "age"
type = "number"
text = {{ en = "Your age?", ja = "年齢を教えてください。" }}
minimum = 18
maximum = 99

[[questions]]
name = "remark"
type = "text"
when = "after"
text = {{ en = "Any remarks?", ja = "ご感想をお書きください。" }}

[debrief]
pages.en = "It was about taste."
pages.ja = "好みについての研究でした。"
"""
