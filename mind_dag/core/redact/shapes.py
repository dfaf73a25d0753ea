"""Finds secrets by the shape of a value, so that talk about passwords stays readable.

Matching is done on UTF-8 bytes, whose lower-case copy has the same offsets. Each pattern starts with a
literal, which the regex engine finds quickly, and a failed attempt reads a bounded stretch, so time is linear.
"""

import re
import string
from collections.abc import Callable, Iterator

_Span = tuple[int, int]
_Rule = Callable[[bytes, bytes], Iterator[_Span]]


def find_secrets(data: bytes) -> list[_Span]:
    lower = data.lower()
    spans = list(_tokens(data)) if _LONG_RUN in data.translate(_RUNS) else []
    # `in` has less overhead on a str than on bytes.
    haystack = lower.decode("latin-1")
    for needle, rule in _RULES:
        if needle in haystack:
            spans.extend(rule(data, lower))
    return spans


# Tokens that are known by their prefix

_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_RUNS = bytes(ord("x") if byte in _TOKEN_CHARACTERS else ord(" ") for byte in range(256))
_LONG_RUN = b"x" * 20
_REST_OF_WORD = re.compile(rb"[\w.+/=:-]*")
_FAMILIES = (
    rb"sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{20,}",  # Anthropic, OpenAI, OpenRouter, Langfuse
    rb"sk-[A-Za-z0-9]{20}[\w-]*",
    rb"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}",
    rb"gl(?:pat|rt|dt|ptt|cbt|oas|soat|ft)-[\w-]{20,}(?:\.[a-z0-9]{2}\.[a-z0-9]{9,})?",  # GitLab
    rb"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    rb"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}[\w-]|1//0[\w-]{40,}",  # Google
    rb"(?:xox[abcdeprs]|xapp)-[0-9][\w-]{14,}",  # Slack
    rb"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{20,}",  # Stripe
    rb"npm_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|rubygems_[0-9a-f]{40,}|dckr_pat_[\w-]{20,}",
    rb"(?:hf|api_org|gsk|r8)_[A-Za-z0-9]{30,}|(?:xai|pplx|tvly)-[A-Za-z0-9]{30,}",  # model hosts
    rb"SG\.[\w-]{16,64}\.[\w-]{16,}",  # SendGrid
    rb"sbp_[A-Za-z0-9_]{30,}|sb_secret_[\w-]{20,}",  # Supabase
    rb"(?:bot)?[0-9]{8,12}:AA[\w-]{30,}",  # Telegram
    rb"[MNO][\w-]{23,27}\.[\w-]{6}\.(?=[\w-]{0,26}[0-9])[\w-]{27,}",  # Discord
    rb"(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|dapi)[0-9a-f]{32,}",  # DigitalOcean, Shopify, Databricks
    rb"(?:lin_api|ntn|figd|lsv2_pt|lsv2_sk|pcsk|glsa|sntry[su])_[\w-]{30,}",
    rb"hv[sb]\.[\w-]{24,}|ATATT3[\w=-]{40,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}|tskey-[a-z]{3,8}-[\w-]{20,}",
    rb"eyJ(?:(?<![_-]eyJ)[\w-]{8,}+|[\w-]{8,200}+)\.[\w-]{8,}(?:\.[\w-]+){0,3}",  # JSON web tokens
)
# A token may follow an escape such as `\n` or `%3D` as well as a break between words.
_TOKEN = re.compile(rb"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:" + b"|".join(_FAMILIES) + rb")")
_AWS_SECRET = re.compile(rb"(?<![\w+/.-])[A-Za-z0-9+/]{40}(?![\w+/=-])")
_FILLER = re.compile(rb"x{6}|\*{3}|your|placeholder|redacted|changeme|change[_-](?:me|this)|[_-]here$", re.I)


def _tokens(data: bytes) -> Iterator[_Span]:
    # Only the surroundings of long runs are searched: trying every family at every byte is slow.
    runs, done = data.translate(_RUNS), 0
    while (start := runs.find(_LONG_RUN, done)) >= 0:
        word = _REST_OF_WORD.match(data, start)
        assert word
        earliest = max(done, start - 32, data.rfind(b" ", done, start))
        for token in _TOKEN.finditer(data, earliest, word.end()):
            if not _FILLER.search(token[0], 0, 24):
                yield token.span()
                if token[0].startswith((b"AKIA", b"ASIA")):
                    yield from _aws_secret(data, token.end())
        done = word.end()


def _aws_secret(data: bytes, after_id: int) -> Iterator[_Span]:
    """A secret key has no prefix, but it is usually pasted right after its id."""
    key = _AWS_SECRET.search(data, after_id, after_id + 200)
    if key and not key[0].islower() and not key[0].startswith(b"/"):
        yield key.span()


# Private key blocks

_KEY_START = re.compile(rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# What lies between two lines of a key that was pasted, quoted, commented out or put in a string.
_KEY_LINE = re.compile(
    rb"""(?:[\s>#"',*]|\\{1,2}[nr]|\+\s|//\s|[0-9]{1,5}(?:\t|\xe2\x86\x92)){0,200}+"""
    rb"(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\r\n\\]{0,200}|(?P<line>[A-Za-z0-9+/=]+))"
)
_KEY_END = re.compile(rb"""(?:[\s>#"',*+/]|\\{1,2}[nr]){0,200}+(?:-----END |=[A-Za-z0-9+/]{4}\s)""")


def _private_keys(data: bytes, lower: bytes) -> Iterator[_Span]:
    """Each line of the body is masked on its own, up to the end line or to where the key was cut off."""
    position = 0
    while start := _KEY_START.search(data, position):
        position = start.end()
        while part := _KEY_LINE.match(data, position):
            if line := part["line"]:
                is_word = len(line) < 20 and line[1:].islower() and line.isalpha()
                if (is_word or len(line) < 8) and not _KEY_END.match(data, part.end()):
                    break
                yield part.span("line")
            position = part.end()


# Values that are secret because of where they stand

_REFERENCE = re.compile(
    rb"""[$%]\(|\$\{|\$[A-Z_][A-Z0-9_]*(?![a-z])|\$[a-z_][A-Za-z_]*(?:$|[.:\[-])|%\w*%?$|[#]?\{|<|\[|\(|\.\.\.|\xe2\x80"""
    rb"|(?:\.{0,2}|~)/[\w.@-]+(?:/[\w.@-]*)*$(?<![A-Za-z0-9/]{40})|[A-Za-z]:\\|[a-z][a-z0-9+]{1,15}://"
)
_CODE = re.compile(
    rb"[&*!@:]{0,2}[A-Za-z_][A-Za-z_]{0,40}[0-9]{0,3}[A-Za-z_]{0,40}(?:[(\[<]|(?:[?!]?\.|::|->)[A-Za-z_])"
)
_TYPE = re.compile(rb"(?:[a-z]*int|float|bytes|[uif]|base|sha|utf-?|ed|[hre]s|aes-?|oauth|argon|v)[0-9.]+(?:array|id)?")
_NAME_PARTS = re.compile(rb"(?:(?:[a-z]+|[A-Z]+|[A-Z][a-z]+)[0-9]{0,2}(?:[_./:-]+|$)|[0-9]{1,4}(?:[_./:-]+|$))++")
_CAMEL_CASE = re.compile(
    rb"(?:[a-z]++|Ed[0-9]++|[A-Z]{1,5}[0-9]++)?(?:[A-Z]{1,4}[a-z]{2,}+[0-9]{0,3}+)++(?:\.[a-z_]+)?"
)
_STAND_INS = frozenset(
    b"pass passwd password pwd pw secret token key user username test example none null nil true false undefined "
    b"string required optional xx xxx xxxx xxxxx foo bar mypassword".split()
)
_LETTER_AND_DIGIT = re.compile(rb"[A-Za-z][^A-Za-z0-9]?[0-9]|[0-9][^A-Za-z0-9]?[A-Za-z]")
_SYMBOL_IN_WORD = re.compile(rb"[A-Za-z0-9][!@#$%^&*+]+[A-Za-z0-9]")
_CASE_CHANGE = re.compile(rb"[a-z][A-Z]")
_HASH_OR_UUID = re.compile(rb"[0-9a-f]{40}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_CONSTANT = re.compile(rb"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")


def _is_literal(value: bytes) -> bool:
    """Whether this is a value at all, and not a variable, a path or a placeholder for one."""
    return not (
        len(value) < 3
        or value.lower() in _STAND_INS
        or value.endswith((b"...", "…".encode()))
        or b"[REDACTED" in value
        or _REFERENCE.match(value)
        or _CONSTANT.fullmatch(value)
        or _FILLER.search(value)
    )


def _is_password(value: bytes) -> bool:
    """Unlike any word: it mixes letters with digits or symbols, or is a long number or random."""
    if len(value) < 6 or not _is_literal(value) or _TYPE.fullmatch(value.lower()):
        return False
    return bool(value.isdigit() or _LETTER_AND_DIGIT.search(value) or _SYMBOL_IN_WORD.search(value) or _is_key(value))


def _is_key(value: bytes) -> bool:
    """Long, and not made of words."""
    if len(value) < 16 or b" " in value or not _is_literal(value):
        return False
    if _NAME_PARTS.fullmatch(value) or _CAMEL_CASE.fullmatch(value):
        return False
    return bool(_LETTER_AND_DIGIT.search(value)) or len(_CASE_CHANGE.findall(value)) > len(value) / 6


# An unquoted value ends at the next parameter or tag.
_BARE = rb"""(?:[^\x00-\x20"'`\\&;,<\x7f-\xff]|[&;,](?![A-Za-z_][\w.-]{0,40}[=:])|<(?!/))"""
_JUDGED_LENGTH = 128
_VALUE = re.compile(
    rb"""\\?"(?P<double>[^"\r\n]+?)\\?"|'(?P<single>[^'\r\n]+)'|`(?P<tick>[^`\s]+)`"""
    rb"""|\\?["'`]?(?P<bare>""" + _BARE + rb"++)"
)


def _value_at(data: bytes, position: int, limit: int) -> tuple[bytes, _Span, bool]:
    """The value that starts here, read no further than `limit`, with its span and whether it is quoted."""
    match = _VALUE.match(data, position, limit)
    if not match or not match.lastgroup:
        return b"", (position, position), False
    value, start, quoted = match[match.lastgroup], match.start(match.lastgroup), match.lastgroup != "bare"
    if not quoted and not value.endswith(b"..."):
        value = value.rstrip(b".,;:)]}>*")
    return value, (start, start + len(value)), quoted


_SIGN = (
    rb"""(?:\\?["'])?\]?(?:\*\*|`)?(?:: ?(?:str|string|&str))?"""
    rb"[ \t]{0,20}(?P<sign>:=|=>|[:=])(?![:=])(?:\*\*(?= ))?[ \t]{0,20}"
)
_SAID = rb"(?: (?:for|of|on|to)(?: [\w.@'-]{1,40}){1,4}?)? (?:is|was|to|should be)(?: now| still| just)?:? "
_CREDENTIAL_KEY = re.compile(
    rb"(?:api|access|secret|private|auth|account|signing|encryption|master|license|role|app|client)[_. -]?$"
)
_PASS_NAME = re.compile(rb"(?:^|[_.-]|db|pg|ssh|smtp|require|user|admin|root|key|store)$")


def _named(word: bytes, *, password: bool) -> _Rule:
    """The rule for `NAME=value`, `"name": "value"`, `--name value` and "the name is value"."""
    suffix = rb"(?:_?[0-9]|_(?:base|prod|dev|live|test))?"
    # Most mentions are followed by an ordinary word, and the pattern itself passes over those.
    option = rb"(?:(?<=-pass)|(?<=-password)|(?<=-passphrase)) "
    spoken = rb"(?:" + _SAID + rb"| )(?![a-z]{1,15}(?:[ .,\n]|$))"
    pattern = re.compile(word + suffix + rb"(?:" + b"|".join([_SIGN, spoken, option]) + rb")")

    def rule(data: bytes, lower: bytes) -> Iterator[_Span]:
        position = 0
        while match := pattern.search(lower, position):
            position = match.end()
            value, _, quoted = _value_at(data, position, position + _JUDGED_LENGTH)
            if len(value) >= (3 if password else 6) and _is_secret(
                data, match, value, quoted=quoted, password=password
            ):
                _, span, _ = _value_at(data, position, len(data))
                position = span[1]
                yield span

    return rule


def _is_secret(data: bytes, match: re.Match[bytes], value: bytes, *, quoted: bool, password: bool) -> bool:
    before = match.string[max(0, match.start() - 40) : match.start()]
    prefix = before[len(before.rstrip(_TOKEN_CHARACTERS + b".")) :]
    name = match[0]
    if not quoted and _CODE.match(value) and (b"(" in value or b"[" in value or not _is_key(value)):
        return False
    if name.startswith(b"pass") and not name.startswith((b"passw", b"passphrase", b"passcode")):
        # The verb, a test result and "bypass" are far more common than the noun.
        if not (match["sign"] or prefix.startswith(b"--")) or not _PASS_NAME.search(prefix):
            return False
        if not prefix:
            return (quoted or match["sign"] == b"=") and _is_password(value) and b" " not in value
    is_option = prefix.startswith(b"--") and not prefix.startswith(b"--no-") and name.count(b" ") <= 1
    is_variable = match["sign"] == b"=" and b" " not in name and data[match.start() : match.end()].isupper()
    if password:
        if (is_option or is_variable) and _is_literal(value) and not value.startswith(b"-"):
            # "The --password flag" is prose; otherwise even a dictionary word is the password here.
            return bool(match["sign"]) or value.rstrip(b"s") not in _OPTION_TALK
        if quoted and match["sign"] and b" " not in value and value.isascii() and b"password" not in value.lower():
            return len(value) >= 6 and _is_literal(value)
        return _is_password(value) and b" " not in value and (bool(match["sign"]) or not _is_path(value))
    if name.startswith(b"key") and not _CREDENTIAL_KEY.search(before[-12:]):
        # Most keys belong to maps and caches, so this one needs a setting's name and a value that is no id.
        is_setting = (is_variable and bool(prefix)) or before.endswith((b"?", b"&", b"_"))
        return is_setting and bool(match["sign"]) and _is_key(value) and not _HASH_OR_UUID.fullmatch(value)
    if is_option or is_variable:
        return _is_key(value) or (_is_password(value) and not value.isdigit())
    if name.startswith(b"secret") and match["sign"] and quoted:
        return _is_password(value) and b" " not in value
    return _is_key(value)


def _is_path(value: bytes) -> bool:
    return (b"/" in value or b"." in value) and bool(_NAME_PARTS.fullmatch(value))


_OPTION_TALK = frozenset(
    b"flag option argument arg parameter param switch value and are but can for from ha in instead is not on or so "
    b"that the then to wa when which will with without doe if it must should would".split()
)


def _placed(pattern: bytes, is_secret: Callable[[bytes], bool] = _is_literal) -> _Rule:
    """The rule for a pattern over lower-case text whose last matching group is the value."""
    compiled = re.compile(pattern)

    def rule(data: bytes, lower: bytes) -> Iterator[_Span]:
        for match in compiled.finditer(lower):
            start, end = match.span(match.lastindex or 0)
            if is_secret(data[start:end]):
                yield start, end

    return rule


def _is_credential(value: bytes) -> bool:
    return _is_password(value) or (value.endswith(b"=") and _is_literal(value)) or len(_CASE_CHANGE.findall(value)) > 3


_COOKIE_HEADER = re.compile(rb"""cookie\\?["']?: ?\\?["']?([\w.-]{1,80}=[^\r\n"'`]*)""")
_COOKIE = re.compile(rb"=([^;\s\\]+)")


def _cookies(data: bytes, lower: bytes) -> Iterator[_Span]:
    for header in _COOKIE_HEADER.finditer(lower):
        for cookie in _COOKIE.finditer(data, *header.span(1)):
            if _is_password(cookie[1]) and not cookie[1].isdigit():
                yield cookie.span(1)


def _mysql(data: bytes, lower: bytes) -> Iterator[_Span]:
    # Case matters here: -P is the port.
    for option in _MYSQL_OPTION.finditer(data):
        command = _COMMAND_BREAK.split(lower[max(0, option.start() - 300) : option.start()])[-1]
        if _MYSQL_COMMAND.search(command):
            value, span, _ = _value_at(data, option.end(), option.end() + _JUDGED_LENGTH)
            if _is_literal(value):
                yield span


_MYSQL_OPTION = re.compile(rb" -p(?=\S)")
_MYSQL_COMMAND = re.compile(rb"(?:mysql|mariadb)[a-z-]{0,12}(?: |$)")
_COMMAND_BREAK = re.compile(rb"(?<!\\)\n|[|;]|&&")
_ARGUMENT = rb"""(?:"([^"\r\n]{1,200})"|'([^'\r\n]{1,200})'|([^\s"'`]{1,200}))"""
_URL_PASSWORD = _placed(rb"""://[^\s:/"'<>\[\]]{0,100}+:([^\s/"'<>`]{1,300})@(?=[\w\[$<{])""")
_URL_TOKEN = _placed(rb"://([\w-]{20,200})@", _is_key)
_WEBHOOK = _placed(
    rb"://(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"
)
_URL_SIGNATURE = _placed(rb"sig(?:(?<=[?&]sig)|nature(?<=[?&-]signature))=([\w%+/=-]{20,})")


def _urls(data: bytes, lower: bytes) -> Iterator[_Span]:
    for rule in (_URL_PASSWORD, _URL_TOKEN, _WEBHOOK, _URL_SIGNATURE):
        yield from rule(data, lower)


_RULES: tuple[tuple[str, _Rule], ...] = (
    ("-----begin ", _private_keys),
    ("://", _urls),
    ("pass", _named(rb"pass(?:word|wd|phrase|code)?", password=True)),
    ("pwd", _named(rb"pwd", password=True)),
    ("secret", _named(rb"secret", password=False)),
    ("token", _named(rb"token", password=False)),
    ("key", _named(rb"key", password=False)),
    ("credential", _named(rb"credentials?", password=False)),
    (
        "auth",
        _placed(
            rb"""auth(?:orization\\?["']?\]? ?[:=] ?\\?["']?(?:(?:bearer|basic|token|bot|apikey) +)?"""
            rb"""|(?<=_auth) ?= ?|(?<="auth)": ?")([\w.~+/=:|-]*[\w=])""",
            _is_credential,
        ),
    ),
    ("bearer ", _placed(rb"bearer +([\w.~+/=|-]*[\w=])", _is_key)),
    ("cookie", _cookies),
    (
        "curl",
        _placed(
            rb"""curl (?:[^\n|;]|\\\n){0,400}?(?<=\s)(?:-[a-z]{0,4}u ?|--user[ =])["']?[^\s:"']{0,100}:([^\s"'`]+)"""
        ),
    ),
    ("mysql", _mysql),
    ("mariadb", _mysql),
    (" -p ", _placed(rb"(?:sshpass|(?:docker|podman|az) login[^\n|;&]{0,200}?) -p " + _ARGUMENT)),
    ("identified by", _placed(rb"identified by '([^'\r\n]{1,200})'")),
)
