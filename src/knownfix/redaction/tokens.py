"""Keys and tokens that their shape gives away."""

import re
from collections.abc import Iterator

from knownfix.redaction.values import Span

# Each starts with a literal, which `re` finds quickly. What is in the group `kept` stays.
_TOKEN_SHAPES = {
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{20,}",
    "GitHub, fine-grained": r"github_pat_\w{20,}",
    "GitLab": r"gl(?:pat|dt|rt|ptt|cbt|oas|agent)-[\w.-]{19,}\w",
    "AWS key id": r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16}(?![A-Z0-9])",
    "Slack": r"x(?:ox[a-z]|app)-\d[\w-]{9,}",
    "Slack webhook": r"(?P<kept>hooks\.slack\.com/[a-z]{1,12}/)[\w/]{20,}",
    "Discord webhook": r"(?P<kept>discord(?:app)?\.com/api/webhooks/)\d{1,24}/[\w-]{30,}",
    "Telegram bot": r"(?P<kept>:)(?<=\d{6}:)AA[\w-]{30,}",
    "Telegram bot's URL": r"(?P<kept>/bot\d{5,16}(?::|%3A))[\w-]{20,}",
    # Whoever has such a link can act as the person, or the program, that it was made for.
    "personal link": r"""(?x)(?P<kept>/(?:
        unsubscribe(?:-auth)? | notifications/beacon | (?:web)?hooks?(?:b2)? | IncomingWebhook
      | (?:password[_-]reset|reset[_-]password) | email-login | activate-account | magic-link
    )/)(?=[\w%=]{0,100}[A-Z\d])(?:[\w%=]{20}|[\da-f-]{36}|(?=[\w-]{0,20}[A-Z]{2})[\w-]{20})[\w%=@/-]*""",
    "OpenAI and its like": r"sk-(?<![A-Za-z]sk-)(?=[\w-]{0,60}?[A-Za-z0-9]{16})[\w-]{20,}",
    "Stripe": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    "Hugging Face": r"hf_[A-Za-z0-9]{30,}",
    "npm": r"npm_[A-Za-z0-9]{30,}",
    "PyPI": r"pypi-Ag[\w-]{20,}",
    "Docker Hub": r"dckr_pat_[\w-]{20,}",
    "RubyGems": r"rubygems_[0-9a-f]{40,}",
    "DigitalOcean": r"do[opr]_v1_[0-9a-f]{40,}",
    "Vault": r"hv[sbr]\.[\w-]{24,}",
    "Atlassian": r"ATATT[\w=-]{30,}",
    "Shopify": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}",
    "Groq": r"gsk_[A-Za-z0-9]{30,}",
    "SendGrid": r"SG\.[\w-]{20,24}\.[\w-]{40,}",
    "Google key": r"AIza[\w-]{30,}",
    "Google OAuth": r"ya29\.[\w.-]{20,}",
    "Google client secret": r"GOCSPX-[\w-]{20,}",
    "JWT": r"eyJ(?:(?<![\w-]eyJ)|(?<=%3DeyJ)|(?<=%20eyJ))[\w-]{8,4000}+\.[\w-]{8,}+\.[\w-]*",
    "token as a URL's user": r"(?P<kept>://)[A-Za-z0-9_-]{32,200}(?=@)",
    # Up to its last line or, if the paste was cut short, as far as it looks like a key.
    "private key": r"""(?x)-----BEGIN\ [A-Z0-9 ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----(?:
        (?s:(?!-----BEGIN).){0,16000}?-----END\ [A-Z0-9 ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----
      | (?:(?>(?:[\s>]|<br>|\\n){1,20})(?:[\w+/=]{16,}+|(?:Proc-Type|DEK-Info):.*))*)""",
}
_TOKENS = [re.compile(shape, re.ASCII) for shape in _TOKEN_SHAPES.values()]


def find_tokens(text: str) -> Iterator[Span]:
    for shape in _TOKENS:
        for token in shape.finditer(text):
            yield token.start() + len(token.groupdict().get("kept", "")), token.end()
