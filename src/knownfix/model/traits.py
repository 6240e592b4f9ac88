"""What differs between kinds of source, so that no later stage has to ask for a kind by name."""

from typing import NamedTuple


class Traits(NamedTuple):
    # Threads belong to a repository: `#12` names another of them, and merged work closes them.
    is_tracker: bool = False
    # Replies stand beneath the post that they answer, one level deep, rather than by date.
    nests_replies: bool = False
    # The posts that reply to nothing are rival answers, ranked by votes; the others are comments.
    ranks_by_votes: bool = False
    # A post's address ends in its number within the thread.
    numbers_posts: bool = False
    # Posts are mails, whose keys, authors and pages can hold email addresses.
    is_mail: bool = False


TRAITS = {
    "discourse": Traits(numbers_posts=True),
    "github": Traits(is_tracker=True, nests_replies=True),
    "mail": Traits(is_mail=True),
    "stackexchange": Traits(nests_replies=True, ranks_by_votes=True),
}
