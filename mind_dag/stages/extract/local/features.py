"""What the model sees of a sentence: its words, and its shape without them."""

from itertools import pairwise

from mind_dag.stages.extract.local.lexicon import Reading


def word_features(reading: Reading) -> set[str]:
    words = ["^", *reading.words, "$"]
    features = set(reading.words)
    features.update(f"{first} {second}" for first, second in pairwise(words))
    for word in reading.words:
        if len(word) > 4:
            features.update((f"{word[:4]}-", f"-{word[-3:]}"))
    return features


def shape_features(reading: Reading) -> set[str]:
    classes = ["^", *(name for name in reading.classes if name != "FILLER"), "$"]
    features = {f"={name}" for name in classes}
    features.update(f"={first} {second}" for first, second in pairwise(classes))
    features.update(f"={a} {b} {c}" for a, b, c in zip(classes, classes[1:], classes[2:], strict=False))
    known = sorted({name for name in classes if name.isupper()})
    features.update(f"={first}&{second}" for at, first in enumerate(known) for second in known[at + 1 :])
    return features
