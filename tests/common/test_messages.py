import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facecommon import messages as m
from facecommon import wire
from facecommon.errors import FacelabError
from facecommon.names import checked, fill, folded

ANSWER = m.Answer(study="s", token="t" * 16, position=3, faces_id="p", response=[0], rt_s=0.5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text() | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


def decode(frame):
    request_id, fields = wire.unwrap(frame)
    return request_id, wire.parse(fields, wire.BOOTH_REQUESTS)


def test_a_message_round_trips():
    assert decode(wire.encode(7, ANSWER)) == (7, ANSWER)


@given(st.binary())
def test_noise_is_refused(frame):
    with pytest.raises(m.Refused):
        decode(frame)


@given(st.sampled_from(["v", "id", *m.Answer.model_fields]), VALUES)
def test_any_changed_field_is_refused_or_still_a_sound_answer(field, value):
    try:
        _, answer = decode(msgpack.packb(msgpack.unpackb(wire.encode(1, ANSWER)) | {field: value}))
    except m.Refused as refusal:
        assert refusal.code == ("wrong_version" if field == "v" else "malformed")
    else:
        assert (
            all(type(part) is int for part in answer.response or [])
            and answer.position >= 1
            and (answer.rt_s or 0) >= 0
        )


def test_ids_are_text_compared_without_case_or_width():
    assert folded(" Ｐ０１ ") == folded("p01")
    assert folded("007") != folded("7")


@given(st.text())
def test_folding_twice_changes_nothing(name):
    assert folded(folded(name)) == folded(name)


@pytest.mark.parametrize("name", ["", "  ", "a\nb", "P\u200b01", "x" * 65])
def test_unusable_ids_are_refused(name):
    with pytest.raises(FacelabError):
        checked(name)


def test_filled_in_text_stays_text():
    assert fill("{a} {b} {c.d}", a="{b}", b=1) == "{b} 1 {c.d}"
