"""Scripts of the kinds that agents write, and the files that they run on."""

import json
import random

SCRIPTS = {
    "one-liner": "echo ready > status && cat status",
    "arithmetic": "a=1; n=0; while ((n < 30000)); do a=$(((a * 31 + n) % 65521)); ((++n)); done; echo $a",
    "strings": "slug() { local s=${1// /-}; out=${s,,}; }; "
    'for n in {1..8000}; do slug "Page No $n"; done; echo $out',
    "substitution": "t=0; for n in {1..400}; do "
    'w=$(printf "%s:%s" k $n | tr -d k:); t=$((t + w)); done; echo $t',
    "small-tools": "for n in {1..300}; do "
    "w=$(echo \"$n * 3\" | bc | sed 's/$/ x/' | awk '{ print $1 }'); done; echo $w",
    "new-programs": 'for n in {1..300}; do w=$(awk "BEGIN { print $n * 2 }"); done; echo $w',
    "while-read": "head -n 8000 orders.csv | { IFS=,; c=0; while read -r _ r s _; do "
    '[ "$s" = paid ] && c=$((c + 1)); done; echo $c; }',
    "grep": "grep -cE ',(north|west),refunded,9[0-9]{2},' orders.csv",
    "sed": r"sed -E 's/^([0-9]+),([a-z]+)/\2-\1/' orders.csv | tail -n 2",
    "awk": "awk -F, '$3 == \"paid\" { t[$2] += $4 } END { for (r in t) print r, t[r] }' orders.csv | sort",
    "ranking": "cut -d, -f5 orders.csv | sort | uniq -c | sort -k1,1nr -k2 | head -n 3 | awk '{ print $2 }'",
    "jq": "jq -c '[.[] | select(.open) | {owner, age}] | sort_by(.age, .owner) | .[-1]' tickets.json",
    "search-tree": "grep -rl 'helper_41_7(' lib | sort | head -n 3",
    "count-tree": "find lib -type f -name '*.js' | xargs cat | wc -c",
    "archive": "rm -rf copy; mkdir copy; tar czf lib.tgz lib; tar xzf lib.tgz -C copy; "
    "find copy -type f | wc -l",
    "first-line": "sed 's/,/;/g' orders.csv | head -n 1",
}
SPINNERS = [
    "while :; do :; done",
    "awk 'BEGIN { while (1) n++ }'",
    "jq -n 'last(range(1e18))'",
    "yes | wc -l",
]


def files(scale=1):
    pick = random.Random(1)
    regions, states = ["north", "south", "east", "west"], ["paid", "open", "refunded"]
    orders = (
        f"{n},{pick.choice(regions)},{pick.choice(states)},{pick.randrange(1000)},sku{pick.randrange(2000)}\n"
        for n in range(100_000 * scale)
    )
    tickets = [
        {"id": n, "owner": f"user{pick.randrange(50)}", "open": n % 3 == 0, "age": pick.randrange(400)}
        for n in range(10_000 * scale)
    ]
    modules = {
        f"lib/part{n % 30}/module{n}.js": "".join(
            f"export const helper_{n}_{k} = (v) => helper_{n}_{k + 1}(v);\n" for k in range(25)
        )
        for n in range(1000 * scale)
    }
    return {"orders.csv": "".join(orders), "tickets.json": json.dumps(tickets), **modules}
