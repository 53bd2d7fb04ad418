"""Makes docs/console.png from a real daemon and a scripted model: `python -m tests.console.screenshot`."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import expect

from codework_client import sqldb
from tests.agents.model import Call, ModelServer, Reply, bash
from tests.agents.steps import committing, until
from tests.backlogs.tasks import start_backlog, task, until_task
from tests.daemons import serving
from tests.rigs.repositories import make_repository

from .browser import Console, chromium, new_profile

PICTURE = Path(__file__).parents[2] / "docs" / "console.png"
PROJECT = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# shop\n",
    "shop/cart.py": (
        "def total(items, discount=0):\n"
        "    cents = sum(item.cents * item.count for item in items)\n"
        "    return int(cents * (1 - discount / 100))\n"
    ),
    "test_cart.py": (
        "from types import SimpleNamespace as Item\n\nfrom shop.cart import total\n\n"
        "assert total([Item(cents=1290, count=1)], discount=30) == 903\n"
    ),
}
FIX = {
    "path": "shop/cart.py",
    "old_text": "int(cents * (1 - discount / 100))",
    "new_text": "(cents * (100 - discount) + 50) // 100",
}
FIXING = [
    Reply(
        "I'll reproduce it first.",
        [bash("grep -rn discount shop"), bash("python3 test_cart.py")],
        input_tokens=5200,
    ),
    Reply(calls=[Call("read", {"path": "shop/cart.py"})], input_tokens=5600),
    Reply(
        "The total goes through a float, and is then cut short. Whole cents avoid both.",
        [Call("edit", FIX)],
        input_tokens=5900,
    ),
    Reply(calls=[bash("python3 test_cart.py && git commit -qam 'Compute discounts in whole cents'")]),
    Reply("Fixed and committed. 30% off $12.90 now comes to $9.03, and the test passes.", input_tokens=6400),
]


QUESTION = "Should refunds count against the month of the sale, or the month of the refund?"


async def populate(client, model, folder):
    """A day with a question, an approval, a branch to review, a failure and a backlog."""
    repository = make_repository(folder / "shop", PROJECT)
    reports = await client.create_sandbox(sandbox_id="sales-report", sandbox=sqldb(persist=True))
    await reports.exec("seq 200000 >orders.csv")
    cart, deps = [
        await client.create_sandbox(sandbox_id=name, sandbox="local", branch=f"agent/{name}", cwd=repository)
        for name in ("cart", "deps")
    ]
    model.script(*FIXING)
    prompt = "Totals with a discount are a cent short. Find out why, and fix it."
    await cart.run(prompt, name="Fix the cart total", check="python3 test_cart.py")

    scripts = {
        "Add gift cards": committing("gifts"),
        "Round taxes per line": f"echo 'exit(1)' >test_cart.py; git add -u; {committing('taxes')}",
        "Email receipts": "sleep 600",
    }
    tasks = [*map(task, scripts, scripts.values()), task("Resend receipts", "true", ["Email receipts"])]
    backlog = await start_backlog(
        client,
        repository,
        *tasks,
        name="Checkout",
        parallel=3,
        max_fixes=0,
        check="grep -q assert test_cart.py",
    )
    await until_task(backlog, "Add gift cards", lambda each: each.status == "merged")
    await until_task(backlog, "Round taxes per line", lambda each: each.status == "failed")

    model.script(Reply(calls=[Call("ask", {"question": QUESTION})], input_tokens=4300))
    await until(await reports.start_run("Sum last month's orders", ask=True), "question.asked")
    model.script(Reply(calls=[bash("git push origin agent/deps")], input_tokens=2700))
    careful = {"commands": ["git push"]}
    await until(await deps.start_run("Update the dependencies", require_approval=careful), "question.asked")


@asynccontextmanager
async def staged(**options):
    """The console, on its first page."""
    with ModelServer() as model, serving(env=model.env) as daemon:
        async with daemon.connect() as client, chromium(daemon.folder) as browser:
            await populate(client, model, daemon.folder)
            console = Console(await (await new_profile(browser, **options)).new_page())
            await console.sign_in(daemon)
            await expect(console.page).to_have_title("(4) codework")
            await console.page.mouse.move(0, 0)
            yield console


async def main():
    async with staged(viewport={"width": 1180, "height": 880}, device_scale_factor=1.5) as console:
        await console.page.screenshot(path=PICTURE)


if __name__ == "__main__":
    asyncio.run(main())
