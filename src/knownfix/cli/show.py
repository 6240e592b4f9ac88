"""`knownfix show`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from knownfix.cli.asking import searched_paths
from knownfix.cli.databases import reading
from knownfix.cli.options import DatabasesOption, JsonOption
from knownfix.cli.quoting import block_lines, dotted, fix_lines, indented
from knownfix.cli.terminal import joined, say, say_json, styled
from knownfix.model.wording import NO_FIX, PRIVATE, counted
from knownfix.store.queries.export import ThreadDetails, newest_details


def show(
    url: Annotated[
        str, typer.Argument(metavar="URL", help="The address of a thread, or of one of its posts.")
    ],
    as_json: JsonOption = False,
    db: DatabasesOption = None,
) -> None:
    """Print one thread: its posts, its errors and its fixes.

    knownfix show https://forum.example.org/t/12
    """
    with ExitStack() as stack:
        conns = [stack.enter_context(reading(path)) for path in searched_paths(db)]
        dossier = newest_details(conns, url)
    if as_json:
        say_json(dossier.to_json())
    else:
        _show_heading(dossier)
        _show_posts(dossier)
        _show_fixes(dossier)


def _show_heading(dossier: ThreadDetails) -> None:
    thread = dossier.thread
    say(styled(thread.title, "bold"))
    posts = counted(len(dossier.posts), "post")
    label = styled(PRIVATE, "bold", "red") if thread.private else ""
    state = thread.state.replace("_", " ")
    say(dotted(label, thread.source.name, thread.created_at[:10], posts, state))
    say(styled(thread.url, "blue"))
    if dossier.duplicate_of:
        say(joined("Duplicate of ", styled(dossier.duplicate_of, "blue")))


def _show_posts(dossier: ThreadDetails) -> None:
    traits = dossier.thread.source.traits
    numbers = {post.key: post.number for post, _ in dossier.posts}
    for post, blocks in dossier.posts:
        say()
        accepted = styled("accepted answer", "green") if post.accepted else ""
        parent = f"in reply to #{numbers[post.reply_to]}" if post.reply_to in numbers else ""
        votes = counted(post.likes, "vote") if traits.ranks_by_votes and not post.reply_to else ""
        number = styled(f"#{post.number}", "bold")
        say(dotted(number, post.author, post.created_at[:10], parent or votes, accepted))
        for line in indented(block_lines(blocks)):
            say(line)


def _show_fixes(dossier: ThreadDetails) -> None:
    if dossier.errors:
        say()
    for error in dossier.errors:
        say(joined(styled(f"Error in #{error.post}: ", "bold", "red"), error.line))
    fixes = [fix for fix in dossier.fixes if not fix.is_weak]
    for fix in fixes:
        say()
        for line in fix_lines(fix):
            say(line)
        for signature in fix.signatures:
            say(styled(f"{'Solves' if fix.is_known else 'For'}: {signature}", "dim"))
    if not any(fix.is_known for fix in fixes):
        say()
        say(styled(NO_FIX, "yellow"))
