"""The numbers that shape the ranking. `docs/ranking.md` explains each signal."""

# What is searched.
ERRORS_SEARCHED = 6
ERRORS_STRESSED = 3
NEXT_ERROR = 0.85  # each error counts this much of the one before it
VAGUE_ERROR = 0.4  # as does one that is generic, or only a consequence
TELLING_LENGTH = 2.6  # an error counts in full from this length, in units of the rarest term
AMPLE_RARITY = 30  # about as much as three or four very rare terms have together
FAINTEST_LINE = 0.08

# Relevance: four measures of the text, each from 0 to 1.
LINE = 0.43
WORDS = 0.23
ERROR_WORDS = 0.17
TITLE = 0.17
EXACT = 0.15  # on top, for the very signature of the first error

# Standing: what the community had done with the thread by the day of the question.
CANDIDATES = 60
RECENT = 0.38
POINTED_TO = 0.13

# Verdicts.
CLOSE_IN_WORDS = 0.3
CLOSE_IN_A_LINE = 0.2
SIMILAR_COSINE = 0.5
SHOWN_COSINE = 0.15
EQUAL = 0.85  # threads with one signature match equally, within this share of relevance
