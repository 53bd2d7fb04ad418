import re
import tarfile

import pytest
from playwright.async_api import expect

from codework_client import command

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_the_list_follows_the_daemon(console, client):
    await expect(console.sandboxes).to_contain_text("No sandboxes yet")
    sandbox = await client.create_sandbox(sandbox_id="first", sandbox="sqldb")
    await expect(console.sandboxes).to_contain_text(re.compile(r"first.*running.*sqldb.*0 B.*\ds ago"))
    await sandbox.write("/data", "x" * 2048)
    await expect(console.sandboxes).to_contain_text("2.0 KiB")
    await console.sandboxes.get_by_role("link").click()
    await console.shows("data")
    await sandbox.close()
    await console.shows("This sandbox is gone")
    await client.create_sandbox(sandbox_id="first")
    await console.shows("This folder is empty")

    for number in range(102):
        await client.create_sandbox(sandbox_id=f"many-{number}")
    await expect(console.sandboxes.get_by_role("heading")).to_contain_text("103")
    await console.press("Show more sandboxes")
    await expect(console.sandboxes.get_by_role("link")).to_have_count(103)
    await console.page.get_by_role("searchbox").fill("MANY-10")
    await expect(console.sandboxes.locator(".name")).to_have_text(["many-101", "many-100", "many-10"])


async def test_files_of_every_kind(console, sandbox):
    await sandbox.write("/src/app.py", "import os\r\nprint('é')\r\n")
    await sandbox.write("/binary", b"\0\1\2")
    await sandbox.write("/latin", b"caf\xe9\n")
    await sandbox.write("/long", "x" + "é" * 200_000)
    await sandbox.exec("touch empty; ln -s nowhere broken; ln -s src linked; mkdir many; touch many/{1..501}")
    await console.visit(sandbox=sandbox.id)
    await console.follow("src/")
    await console.follow("app.py")
    await console.page.reload()
    await expect(console.main.locator(".code")).to_have_text("import os\nprint('é')")
    for name, text in {
        "binary": "This file is binary",
        "latin": "not UTF-8",
        "empty": "This file is empty",
        "broken": "No such file",
        "linked": "app.py",
        "long": "Only the first 256.0 KiB of 390.6 KiB",
    }.items():
        await console.follow("Root folder")
        await console.follow(name)
        await console.shows(text)
    await expect(console.main).not_to_contain_text("not UTF-8")
    await console.visit(sandbox=sandbox.id, path="/many")
    await console.press("Show more")
    await expect(console.main.locator(".entry")).to_have_count(501)


async def test_the_diff_against_any_snapshot(console, sandbox):
    added, deleted = console.main.locator("ins"), console.main.locator("del")
    await sandbox.write("/a.txt", "one\n-- two\n")
    await console.visit(sandbox=sandbox.id, tab="changes")
    await expect(added).to_have_text(["one", "-- two"])
    await sandbox.snapshot("first")
    await sandbox.write("/a.txt", "one\n++ 2\n")
    await sandbox.snapshot("second")
    await sandbox.write("/b.bin", b"\0\xff")
    await console.press("Refresh")
    await console.shows("Binary content")
    await expect(added).to_have_count(0)

    await console.main.get_by_role("combobox", name="From").select_option("first")
    await expect(added).to_have_text(["++ 2"])
    await expect(deleted).to_have_text(["-- two"])
    colour = "text => getComputedStyle(text.parentNode).backgroundColor"
    assert await added.evaluate(colour) != await deleted.evaluate(colour)
    await console.main.get_by_role("combobox", name="To").select_option("second")
    await console.shows("1 file changed")
    await console.main.get_by_role("combobox", name="From").select_option(label="When it was created")
    await expect(added).to_have_text(["one", "++ 2"])

    await sandbox.exec("seq 1500 >long")
    await console.visit(sandbox=sandbox.id, tab="changes")
    await console.press("Show more (501 lines left)")
    await expect(added.last).to_have_text("1500")


async def test_changes_start_where_the_command_line_does(console, sandbox):
    await sandbox.run("Go", agent=command("echo first >a"))
    await sandbox.run("Go", agent=command("true"))
    await console.visit(sandbox=sandbox.id, tab="changes")
    await expect(console.main.locator("ins")).to_have_text(["first"])


async def test_a_command_outlives_a_reload(console, sandbox):
    await console.visit(sandbox=sandbox.id)
    await console.run("mkdir made; cd made; word=kept; twice() { echo $1$1; }")
    await console.run("echo before; until [ -e /go ]; do sleep 0.05; done; echo after-$word")
    await expect(console.output.locator(".stdout")).to_have_text("before")
    await console.page.reload()
    await expect(console.output.locator(".stdout")).to_have_text("before")
    await sandbox.write("/go", "")
    await expect(console.output).to_contain_text("after-kept")
    await console.run("twice $PWD")
    await expect(console.output).to_contain_text("/made/made")


async def test_the_command_box(console, sandbox):
    await console.visit(sandbox=sandbox.id)
    await console.shows("This folder is empty")
    await console.run("mkdir made && cd made")
    await expect(console.main.get_by_role("link", name="made/")).to_be_visible()
    await console.run("pwd; echo oops >&2; (exit 3)")
    await expect(console.output).to_contain_text("/made\noops\nexit 3")

    await console.run("echo early; sleep 100")
    await expect(console.output.locator(".stdout").last).to_have_text("early")
    await console.visit()
    await console.page.go_back()
    await console.press("Stop")
    await expect(console.output).to_contain_text("stopped")

    await console.run("seq 300000")
    await expect(console.output).to_contain_text("299999\n300000")
    await expect(console.output).to_contain_text("Earlier text is not shown")
    assert len(await console.output.text_content()) < 250_000

    await console.run("yes flood")
    await expect(console.output).to_contain_text("flood\nflood")
    await console.command.press("Control+c")
    await expect(console.output.get_by_text("stopped", exact=True)).to_have_count(2)


async def test_create_snapshot_restore_fork_and_close(console, daemon, client):
    await console.press("New sandbox")
    await console.dialog.get_by_label("Id", exact=True).fill("made")
    await expect(console.dialog).to_contain_text("when the daemon restarts")
    await console.fill_in(Driver="sqldb")
    await console.dialog.get_by_label("Keep the files over a restart").check()
    await console.press("Create")
    await console.shows("This folder is empty")
    sandbox = await client.attach("made")
    await sandbox.write("/f", "good")
    await console.press("Snapshot")
    await console.dialog.get_by_label("Label").fill("works")
    await console.press("Take snapshot")
    await console.follow("Snapshots")

    await sandbox.write("/f", "bad")
    await console.press("Restore")
    await expect(console.dialog).to_contain_text("saved in a new snapshot first")
    await console.press("Restore")
    await console.shows("before restoring works")
    assert await sandbox.read("/f") == "good"

    await console.main.get_by_role("listitem").first.get_by_role("button", name="Fork").click()
    await console.dialog.get_by_label("Id", exact=True).fill("made")
    await console.press("Fork")
    await expect(console.dialog.get_by_role("alert")).to_contain_text("made")
    await console.dialog.get_by_label("Id", exact=True).fill("twin")
    await console.fill_in(Driver="memory")
    await console.press("Fork")
    await expect(console.main.get_by_role("heading", level=1)).to_have_text("twin")
    assert await (await client.attach("twin")).read("/f") == "bad"

    await console.press("Close")
    await expect(console.dialog).to_contain_text("(3 B) and its snapshots will be deleted for good")
    await console.page.keyboard.press("Enter")  # The focus starts on the way out.
    await expect(console.dialog).to_have_count(0)
    assert len(await client.sandboxes()) == 2
    await (await client.attach("twin")).exec("echo '*.log' >.gitignore; echo x >a.log")
    await console.open_dialog("Close")
    async with console.page.expect_download() as saving:
        await console.press("Download all files")
    with tarfile.open(await (await saving.value).path()) as archive:
        assert sorted(archive.getnames()) == [".gitignore", "a.log", "f"]
    await console.press("Close sandbox")
    await expect(console.sandboxes.locator(".name")).to_have_text(["made"])
    daemon.stop()
    daemon.start()
    await console.visit(sandbox="made", path="/f")
    await console.shows("good")


async def test_a_fork_to_local_goes_to_the_repository_that_is_named(console, client, sandbox, repository):
    await sandbox.write("/new", "carried")
    await console.visit(sandbox=sandbox.id)
    await console.open_dialog("Fork")
    await console.fill_in(Id="moved", Driver="local", Repository="nowhere")
    await console.press("Fork")
    await expect(console.dialog.get_by_role("alert")).to_contain_text("“Repository” must be")
    await console.fill_in(Repository=repository)
    await console.submit("Fork")
    assert (await (await client.attach("moved")).exec("cat new README.md")).stdout == "carriedhello\n"


async def test_closing_a_worktree_says_where_the_work_is(console, client, repository):
    (repository / ".codework").mkdir()
    (repository / ".codework/project.toml").write_text("version = 1\n")
    await console.open_dialog("New sandbox")
    await console.fill_in(Driver="local")
    await expect(console.dialog).to_contain_text("No isolation")
    await console.fill_in(Repository=repository, Branch="agent/")
    await expect(console.dialog).to_contain_text("Go without the project's defaults")
    await console.page.keyboard.type("work")  # Their arrival has not taken the focus away.
    await console.press("Create")
    await expect(console.sandboxes).to_contain_text("agent/work")
    await console.run("echo draft >'é \"q\".txt'")
    await expect(console.main.get_by_role("link", name='é "q".txt')).to_be_visible()
    [sandbox] = await client.sandboxes()
    await console.follow("Changes")
    await expect(console.main.locator(".subject")).to_have_text('é "q".txt')
    await console.press("Close")
    await expect(console.dialog).to_contain_text("stay on the branch agent/work")
    await console.press("Close sandbox")
    await expect(console.page.locator(".message")).to_contain_text(f"kept in {sandbox.worktree_path}")
