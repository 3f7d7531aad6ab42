import base64
import random

import pytest

from lineage.analysis.redaction import by_name, redact, redact_arguments, secrets_in
from tests.analysis.spellings import HARMLESS_CODE, HARMLESS_TEXT, IN_CODE, IN_TEXT


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("secret", ["Zq7xKw92mB", "hunter22", "Kx(9v!Tq#z"])
@pytest.mark.parametrize(("spellings", "code"), [(IN_CODE, True), (IN_TEXT, False)], ids=["code", "text"])
def test_a_secret_goes_line_for_line_and_once(spellings, code, secret, line_end):
    for spelling in spellings:
        text = spelling.replace("§", secret).replace("\n", line_end)
        clean = redact(text, code=code)
        assert secret[:3] not in clean and secret[-4:] not in clean, text
        assert clean.count(line_end) == text.count(line_end), text
        assert redact(clean, code=code) == clean, text
        assert any(secret in found for found in secrets_in(text, code=code)), text


def test_spellings_in_one_file_do_not_hide_each_other():
    text = "\n".join(IN_CODE).replace("§", "Zq7xKw92mB") + '\nspark.table("raw.orders")'
    clean = redact(text, code=True)
    assert "Zq7xKw92mB" not in clean and clean.endswith('spark.table("raw.orders")')


@pytest.mark.parametrize(("texts", "code"), [(HARMLESS_CODE, True), (HARMLESS_TEXT, False)], ids=["code", "text"])
def test_names_paths_ids_and_references_stay(texts, code):
    assert [redact(text, code=code) for text in texts] == texts


@pytest.mark.parametrize("encode", [bytes.hex, lambda key: base64.b64encode(key).decode()], ids=["hex", "base64"])
def test_a_random_key_needs_no_name(encode):
    keys = [encode(random.Random(seed).randbytes(32)) for seed in range(50)]
    assert {redact(f'K = "{key}"', code=True) for key in keys} == {'K = "[redacted]"'}


@pytest.mark.parametrize(
    "text",
    [
        "https://b.s3.amazonaws.com/k?X-Amz-Expires=60&X-Amz-Signature=aeeed9bbccd4d02e",
        "https://a.blob.core.windows.net/c?sv=2022&sig=aeeed9%2FRHIX5Xcg0%3D",
        "https://hooks.slack.com/services/T000/B000/aeeed9",
        "https://discord.com/api/webhooks/123456789012345678/aeeed9",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.aeeed9JeZ4CVP",
        "-----BEGIN OPENSSH PRIVATE KEY-----\r\naeeed9aeeed9aeeed9\r\n",
    ],
)
def test_a_secret_of_a_known_form_needs_no_name(text):
    assert "aeeed9" not in redact(text)


def test_an_argument_is_judged_by_its_name_and_its_value():
    hidden = dict.fromkeys(["--DB_LOGIN", "--db_psw", "--API_KEY_PROD", "--CLIENT_SECRET_PROD"], "swordfish")
    shown = {"--CARD_TOKEN": "card_ref", "--DB_SECRET": "prod/db", "--commit": "9f86d081884c7d659a2feaa0c55ad015"}
    assert redact_arguments(hidden | shown) == dict.fromkeys(hidden, "[redacted]") | shown


@pytest.mark.parametrize("unit", ["pwd=", "pw=a(", "pw ", "token=a_token "])
def test_the_work_on_a_crafted_text_is_bounded(unit, monkeypatch):
    judged, values = [], by_name._Name.values
    monkeypatch.setattr(by_name._Name, "values", lambda *given: judged.append(1) or values(*given))
    text = unit * 20_000 + "\npassword = 'hunter22'"
    assert "hunter22" not in redact(text, code=True)
    assert len(judged) < 1000 + len(text) / 15
