"""The parts of searching and of held processes whose edges the contract's inputs do not reach."""

import random

from codework_protocol.errors import InvalidParams
from codework_protocol.searches import SearchFiles
from codework_server.sandboxes.background.tails import Tail, Tails
from codework_server.sandboxes.finding.lines import FileSearch, LinePattern


def test_a_file_gives_the_same_matches_however_it_is_cut():
    chance = random.Random(1)
    for _ in range(500):
        lines = chance.choices(["", "a", "ab", "b", "é"], k=chance.randrange(1, 9))
        data = "".join(line + chance.choice(["\n", "\r\n"]) for line in lines).encode()
        pattern, test = chance.choice([("a", lambda line: "a" in line), ("^$", lambda line: not line)])
        context, step = chance.randrange(3), chance.randrange(1, 12)
        search = FileSearch(LinePattern(SearchFiles(sandbox_id="", pattern=pattern, context=context)), "f", 0)
        found = [
            (each.line, each.before, each.text, each.after)
            for at in range(0, len(data) + 1, step)
            for each in search.feed(data[at : at + step], at + step > len(data))
        ]
        assert found == [
            (at + 1, lines[max(0, at - context) : at], line, lines[at + 1 : at + 1 + context])
            for at, line in enumerate(lines)
            if test(line)
        ]


def test_a_noisy_stream_gives_way_to_a_quiet_one():
    tails, quiet, noisy = Tails(100), Tail(100), Tail(100)
    tails.add(quiet, b"q" * 20)
    for _ in range(50):
        tails.add(noisy, b"n" * 30)
    assert quiet.read(0, 100).data == b"q" * 20
    kept = noisy.read(0, 100)
    assert 0 < len(kept.data) <= 80 and kept.start + len(kept.data) == kept.total == 1500


def test_no_clue_rules_out_a_line_that_matches():
    chance, clued = random.Random(2), 0
    tokens = r"a b k s A ab . * ? + | ( ) (?: (?i) [ ] [^ \b \. \x61 \141 \Q \E {2} {,2} {0} ^ $ \pL é"
    for _ in range(3000):
        pattern = "".join(chance.choices(tokens.split(), k=chance.randrange(1, 6)))
        params = SearchFiles(sandbox_id="", pattern=pattern, ignore_case=chance.random() < 0.3)
        try:
            compiled = LinePattern(params)
        except InvalidParams:
            continue
        clued += bool(compiled.clues)
        fold = bytes.lower if params.ignore_case else bytes
        for _ in range(30 * bool(compiled.clues)):
            line = "".join(chance.choices("aabbksAB.]{,2}é\u212a\u017f", k=chance.randrange(6))).encode()
            if compiled.search(line):
                assert any(fold(clue) in fold(line) for clue in compiled.clues), (params, line)
    assert clued > 300
