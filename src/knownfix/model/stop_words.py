"""Words that say nothing of which problem a text is about."""

_PLAIN = """
    a about after again all also am an and any anybody anyone anything are as at be because been
    being but by can cant could d did didn do does doesn doesnt doing don dont for from get gets
    getting got had happen happening happens has have having he hello help here hi how i if im in
    into is isn issue it its just keep keeps know ll m me mean means my need no not of on or our
    please problem question re s she should so some somebody someone something still t than thank
    thanks that the their them then there these they this those to too us ve very want was we were
    what whats when where which while who why will with won would you your
"""
STOP_WORDS = frozenset(_PLAIN.split())
