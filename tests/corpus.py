"""Invented articles, made of random syllables. Each has its own subject words, as real ones do."""

import random
from datetime import date, timedelta

_SYLLABLES = {
    "en": [c + v for c in "bdfgklmnprstvz" for v in "aeiou"],
    "bn": [c + v for c in "কগচজটদনপবমলসহ" for v in ("", "া", "ি", "ু", "ো")],
    "zh": list(
        "山河湖海林田城桥港路车船米茶花鸟鱼马牛羊风雨雪云石金木火土电书画歌舞球医药钟灯塔楼园村岛湾峰谷泉竹梅松"
    ),
    "hi": [c + v for c in "कगचजटदनपबमलसह" for v in ("", "ा", "ि", "ु", "ो")],
}
_STOPWORDS = {"en": "the of and to in was", "bn": "এবং এই করে থেকে জন্য", "zh": "的 了 在 和 是", "hi": "और में है के से"}
_FULL_STOPS = {"en": ".", "bn": "।", "zh": "。", "hi": "।"}


def create_corpus(lang, count, seed=0):
    """`count` rows with id, headline, body, date and outlet. `hi` gives Devanagari."""
    rng = random.Random(f"{lang}{seed}")
    space, stopwords = "" if lang == "zh" else " ", _STOPWORDS[lang].split()

    def sample_words(word_count):
        return ["".join(rng.choices(_SYLLABLES[lang], k=2 if lang == "zh" else 3)) for _ in range(word_count)]

    general, topics = sample_words(150), [sample_words(25) for _ in range(12)]
    rows = []
    for number in range(count):
        subject, topic = sample_words(7), rng.choice(topics)

        def sample_sentence(subject=subject, topic=topic):
            words = [rng.choice(rng.choice((subject, topic, general, stopwords))) for _ in range(rng.randint(8, 14))]
            return space.join(words).capitalize() + _FULL_STOPS[lang]

        paragraphs = [space.join(sample_sentence() for _ in range(rng.randint(2, 3))) for _ in range(rng.randint(4, 8))]
        rows.append(
            {
                "id": f"{lang}{number}",
                "headline": space.join([*rng.sample(subject, 4), stopwords[1], *rng.sample(topic, 2)]).capitalize(),
                "body": "\n\n".join(paragraphs),
                "date": (date(2024, 1, 1) + timedelta(days=number)).isoformat(),
                "outlet": ("Tarnwick Gazette", "Marlow Vale Courier")[number % 2],
            }
        )
    return rows
