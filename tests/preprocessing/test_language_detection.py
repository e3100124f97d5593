import pytest

from incong.errors import RowError
from incong.preprocessing.language_detection import detect_language, resolve_language

UNSUPPORTED_TEXTS = {
    "Dutch": "Veerboot in Tolhaven is duurder. De prijs van een kaartje is in mei verdubbeld, zo was maandag te lezen "
    "in een brief aan de raad. Het is niet duidelijk of er over de kosten is gestemd.",
    "romanised Bangla": "Meghpure ferir bhara barlo. Ghat kortripokkho janay diesel er dam baray may mash theke "
    "jatrider digun bhara dite hobe bole siddhanto hoyeche.",
    "Swedish": "Färjan blir dyrare i maj. Priset på en biljett fördubblas, skriver rederiet i ett brev till kommunen "
    "under måndagen, men facket vill se ett nytt beslut.",
    "Indonesian": "Tarif feri naik. Operator feri menaikkan tarif dua kali lipat mulai bulan depan karena harga solar "
    "terus melonjak, kata seorang juru bicara.",
}


@pytest.mark.parametrize("name", UNSUPPORTED_TEXTS)
@pytest.mark.parametrize(("declared", "code"), [(None, "unsupported_language"), ("en", "wrong_language")])
def test_other_latin_script_languages_are_not_scored_as_english(name, declared, code):
    with pytest.raises(RowError) as error:
        resolve_language(UNSUPPORTED_TEXTS[name], declared)
    assert error.value.code == code


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Velmo Phone 9 Pro Max 開賣 Velmo Phone 9 Pro Max、VelmoBook Air 今日在 Velmo Store 開賣。", "zh"),
        ("Velmo Galaxy X9 Ultra বাজারে Velmo Galaxy X9 Ultra smartphone এ আছে Corran Elite processor", "bn"),
        ("Lin Xiaoqing (林小青) Wins Tolland Marathon", "en"),
        ("The ferry 青嵐號 was late on Monday, and the crew blamed the fog.", "en"),
        ("FERRY FARES TO DOUBLE IN MAY", "en"),
        ("Bronchiolitis and myocarditis in neonates: the aetiology of tachypnoea, hypoxaemia and bradycardia", "en"),
        ("https://quayside.example/2024/05/ferry-fares-to-double 青嵐市渡輪票價加倍", "zh"),
    ],
)
def test_names_links_and_jargon_do_not_change_the_detected_language(text, expected):
    assert detect_language(text).code == expected
