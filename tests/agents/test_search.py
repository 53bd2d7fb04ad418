"""Finding runs by their words."""

from codework_client import command


async def test_words_in_any_order_anywhere_in_a_run(daemon, client, memory):
    prompt = f'Begin. {"Take care. " * 500}Mend the ÉCLAIR "oven" of 面包店, bug 42.'
    long = await memory.run(prompt, agent=command("true"), name="Bakery", labels={"team": "pastry"})
    short = await memory.run("Mend the till", agent=command("false"), check=False)
    for search, expected in {
        "mend": [short, long],
        "OVEN mend éclair": [long],
        '"oven" clai': [long],
        "面包 42. bake": [long],
        "team=pastry": [long],
        "failed mend": [short],
        short.run_id: [short],
        "oven till": [],
        "NEAR( * OR %": [],
        " ": [short, long],
    }.items():
        page = await client.run_list(search=search, sandbox_id=memory.id)
        assert [run.run_id for run in page.runs] == [run.run_id for run in expected], search

    printed = daemon.cli("runs", "oven", "pastry").stdout
    assert long.run_id in printed
    assert short.run_id not in printed
