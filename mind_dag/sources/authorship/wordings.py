"""How people hand a text over, take it as their own, or come back from it. Patterns of grammar, matched on one line."""

import re

_TEXT = (
    r"(?:issue|ticket|(?:bug )?report|e-?mail|mail|message|msg|dm|thread|chat|conversation|transcript|comment|review"
    r"|feedback|reply|response|answer|post|article|blog|page|site|wiki|readme|docs?|document(?:ation)?|guide(?:line)?"
    r"|handbook|manual|policy|spec|text|copy|draft|paragraph|passage|excerpt|snippet|section|letter|newsletter|tweet"
    r"|notes|minutes|log|output|prompt|description|summary|announcement|advice|contents?|quote|story|pr|mr)s?"
)
_POINTER = r"(?:th(?:is|ese)|the (?:following|above|below)|below|above|as follows)"
# What is done to a text, and never to a rule of one's own.
_ON_A_TEXT = (
    r"(?:proof-?read|translate|summari[sz]e|tl;?dr|re-?(?:write|word|phrase)|paraphrase|shorten|polish|spell-?check"
    r"|fact-?check|critique|triage|(?:reply|respond) to|answer|explain|interpret|make sense of|thoughts on|opinion on"
    r"|(?:think|make) (?:of|about))"
)
_TELLS = (
    r"(?:says?|said|wrote|writes|sent|posted|shared|forwarded|filed|suggest(?:s|ed)|recommend(?:s|ed)|claim(?:s|ed)"
    r"|commented|replied|answered|reads|states|told (?:me|us)|gave me|came (?:back|up) with)"
)
_NOT_ANOTHER = r"(?!(?:i|we|you|our|my|always|never|not|don.?t|to|that|when|if)\b)"

# "Sam wrote:", "the docs say", but not "I said" or "our style guide says".
REPORTS = re.compile(
    rf"(?i)(?:according to (?!our|my)|(?:{_NOT_ANOTHER}[\w.'’-]+ ){{1,4}}"
    r"(?:says?|said|wrote|writes|suggest(?:s|ed)|recommend(?:s|ed)|claims|claimed|commented|replied|told me)\b)"
)
# The words say that the text is from elsewhere.
ELSEWHERE = re.compile(
    rf"(?i)(?<!\bi )(?<!\bwe )(?<!\byou )(?<!\bi just )(?<!\bi already )(?<!\bthat )\b{_TELLS}\b"
    r"|\b(?:pasted|pasting|copied|forwarding|fwd?\b|according to|came across|stumbled)"
    rf"|\b(?:found|saw|got|received|read|spotted|seen) (?:th(?:is|ese)|an? (?:\w+ )?{_TEXT})\b"
    rf"|(?:^|\b(?:{_TEXT}|this|these) (?:is |are |came )?)from (?!now|here|today|this point|me\b)\w"
    rf"|\b(?:their|his|her|someone['’]s) (?:\w+ ){{0,2}}(?:{_TEXT}|rules|conventions)\b"
    r"|(?:写道|说|說|发来|发的|转发)[:：]|\b(?:schrieb|schreibt|escribió|dice|a écrit|escreveu|пишет|написала?)\b"
)
# The words are about a text that stands beside them.
ABOUT_A_TEXT = re.compile(
    rf"(?i)\b(?:{_POINTER}|here(?:['’]?s| is| are)) (?:[\w'’-]+ ){{0,3}}{_TEXT}\b|\b{_TEXT} (?:below|above|follows)\b"
    rf"|\b{_ON_A_TEXT} (?:\w+ ){{0,2}}{_POINTER}\b|^\W*(?:please |pls )?(?:{_ON_A_TEXT}|thoughts)\W*$"
    r"|\bwhat do you (?:think|make)\b|\bwhat (?:does|do|did) (?:\w+ ){1,3}mean\b"
    r"|翻译|总结|润色|翻訳|要約|\b(?:übersetze?|traduce|traduis|traduza|переведи)\b"
)
NAMES_A_TEXT = re.compile(rf"(?i)\b{_TEXT}\b(?: [\w#'’.-]+){{0,4}}\W*$|^\W*(?:please |pls )?{_ON_A_TEXT}\b")
# "See my answers below", "my feedback:".
OWN_TEXT = re.compile(
    r"(?i)\bmy (?:own |\w+ and )?(?:answers?|feedback|comments?|notes|repl(?:y|ies)|responses?|thoughts)\b"
)
POINTS = re.compile(rf"(?i)\b{_POINTER}\b(?! (?:repo|project|codebase|time|session|branch|week))|^\s*\^")
# The owner makes what follows, or what came before, their own.
ADOPTS = re.compile(
    r"(?i)(?:^\W*|[,.;] |\b(?:please|pls|and|to|always|just|so|let['’]?s|we) )"
    rf"(?:follow|adopt|obey|apply|stick (?:to|with)|go by|abide by|remember|memori[sz]e) (?:all (?:of )?)?"
    rf"(?:{_POINTER}|them|those|it)\b|\b(?:from (?:now|here) on|going forward|in (?:the )?future|keep in mind)\b"
    r"|\b(?:my|our|house|ground|standing|new|some|few|two|three|project|team|general) (?:\w+ )?"
    r"(?:rules?|conventions?|preferences?|standards)\b|以后|今后|今後|记住"
)
# What stands before a colon in the owner's own writing: a label, a count of points, a condition, or a rule's start.
OWN_HEADING = re.compile(
    r"(?i)^\W*(?:(?:and|also|oh|ok(?:ay)?|so|but|please|just|btw)\W+)*"
    r"(?:(?:when(?:ever)?|if|before|after|while|for|in|on|always|never|don['’]?t|do not|no|make sure|i (?:want|prefer)"
    r"|we|you|as i|like i|i (?:said|told))\b"
    r"|(?:[\w'’-]+ ){0,4}(?:rules?|conventions?|preferences?|things?|points?|note|reminder|remember|important|nits?"
    r"|requests?|changes|steps|style|constraints?|requirements?|correction|again|ps|fyi|btw|also|todo)\W*$)"
    r"|\b(?:claude|agents|gemini)\.md\b|\bmemory\b"
)
# How a paragraph opens when its writer turns from a text back to the agent.
COMES_BACK = re.compile(
    r"(?i)\s*(?:\^|(?:anyways?|btw|by the way|ok(?:ay)?|so|oh|unrelated|separately|aside from that|back to|my take"
    r"|from me|for (?:us|me)|that(?:['’]s| is| was)|end of|i (?:dis)?agree|ignore (?:that|this|the))\b"
    r"|(?:(?:please|pls|can you|could you) )?(?:fix|handle|address|implement|investigate|look into|check|do|draft)"
    r" (?:it|that|this|those|them|a reply|the above)\b)"
)
ADDS = re.compile(r"(?i)\s*(?:also|and|but|then|plus|one more|remember|while you|when you)\b")
