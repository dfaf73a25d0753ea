"""English wording, as tables of `meaning: phrase|phrase`.

Upper-case meanings are the marks that `clauses` understands; lower-case ones are content terms; an empty one is filler.
Phrases are matched by their stems, longest first, with apostrophes removed.
"""

FILLER = """
: a|an|the|i|we|you|u|me|us|my|our|your|im|ive|youre|weve|please|pls|plz|kindly|just|again|here|really
: is|are|be|been|being|am|was|were|will|would|do|does|did|has|have|had|them|their|there|theres
: ok|okay|hey|ugh|argh|omg|ffs|wtf|damn|dammit|fucking|jesus|seriously|honestly|actually|basically|simply|yes|yeah
: thanks|thank you|btw|fyi|oh|well|hmm|now|still|any|all|every|each|very|super|strictly|absolutely|definitely
: ever|at all|at all times|all the time|every time|each time|everywhere|anywhere|whatsoever|no matter what|of|kind of
: from now on|from here on|from today|going forward|moving forward|in future|in the future|next time|henceforth
: in this repo|in this project|in this codebase|in this repository|for this repo|for this project|on this project
: in the repo|in the project|in the codebase|in our codebase|in our repo|this repo|this project|the project|the repo
: this codebase|in here|around here|across the codebase|across the project|throughout|in general|as a rule|by default
: i told you|i already told you|ive told you|i have told you|i said|like i said|as i said|as i told you
: i keep telling you|note that|note COLON|rule COLON|important COLON|its important to|its important that
: i told you before|ive told you before|i said before|as i said before|like i said before|as mentioned|i repeat|already
: how many times|how many times do i have to say|how many times do i have to tell you|how many times must i say
: for the last time|for the third time|for the second time|for the hundredth time|for the love of god|for gods sake
: once again|once more|one more time|come on|reminder|remember|keep in mind|bear in mind|new rule
: change of plan|on second thought|scratch that|never mind|nevermind|forget what i said|changed my mind|i think|i mean
: as much as possible|as possible|where possible|if possible|when possible|whenever possible|wherever possible
: under any circumstances|for any reason|for me|to me|with me|yourself|anything|things|stuff|directly|straight|done
: claude|try to|try and|can you|could you|would you|going to|gonna|exactly|get|got|as|by|up|too|way
: no exceptions|dude|bro|mate|remember that|keep in mind that|i told you that
"""

MARKS = """
MUST: always|must|should|shall|need to|have to|has to|ought to|make sure|be sure to|ensure|remember to|want|wanna
MUST: dont forget|do not forget|never forget|dont forget to|do not forget to|never forget to|lets|i like|need
MUST: make sure that|ensure that|i would like|required|mandatory|expect you to|supposed to|we like
NOT_BARE: not|never
NOT: do not|does not|dont|doesnt|didnt|shouldnt|mustnt|cant|cannot|wont|isnt|arent|wouldnt|no|none|avoid|refrain from
NOT: no longer|no more|never ever|never again|under no circumstances|stay away from|steer clear of|hate|dislike
NOT: enough with|ditch|moved away from|moved off|not allowed to|not permitted to|cant stand|lay off|dont you dare
NOT_AFTER: forbidden|banned|prohibited|not allowed|not permitted|not ok|not okay|not acceptable|arent allowed
NOT_AFTER: isnt allowed|never allowed|a no go
NOT always: not always|dont always|do not always
STOP: stop|quit
NOT RUN: skip
NOT USE: do without
NOT edit: hands off|keep your hands off|stay out of
NOT_AFTER edit: off limits|alone|untouched
NOT enable: disable|turn off|switch off
enable: turn on|switch on
NEEDLESS: no need|no need to|no need for|dont need|dont need to|do not need|do not need to|dont have to|do not have to
NEEDLESS: neednt|need not|dont bother|do not bother|no longer need|no longer need to|no longer have to|unnecessary
NEEDLESS: not needed|not necessary|not required|arent needed|isnt needed|no longer needed|no longer required|optional
NEEDLESS: doesnt need to|doesnt have to|doesnt need|arent required|isnt required|dont worry about|stop bothering
MAY: can|may|feel free to|free to|allowed|allowed to|permitted|fine|fine to|ok to|okay to|is ok|are ok|is okay|are okay
MAY: go ahead and|acceptable|welcome to|fine with|ok with|dont mind|dont hesitate to|dont be afraid to
ALSO: also|as well|additionally|in addition
ONLY: only|exclusively|solely|nothing but
PREFER: prefer
USE: use|using|used|favor|favour|stick to|stick with|go with|switch to|switch back to|go back to
USE: back to|moved to|migrated to|default to|standardize on|standardise on|opt for|rely on|follow|adopt|utilize
USE: were on|we are on|would rather|choose|pick|apply
RUN: run|running|ran|execute|invoke|rerun|launch|spin up|fire up
WRITE: write|writing|written|add|adding|added|create|make|making|include|put|putting|insert|introduce|generate|give
KEEP: keep|kept|leave|stay|remain
SWITCH: switch from|migrated from|moved from
OVER: instead of|rather than|in place of|as opposed to|and not|but not
OVER_OR_ABOVE: over
INSTEAD: instead|anymore|any more|any longer
VIA: with|via|through|go through|goes through
TO: to|into|onto|against
FROM: from
IN: in|per|for|on|inside|within|at|during|across
UNDER: under|below
WHEN: when|whenever|if|while|where|wherever|any time|anytime|every time you|each time you|in case
BEFORE: before|prior to|ahead of
AFTER: after|once|as soon as
WITHOUT: without
UNTIL: until|till
EXCEPT: unless|except|apart from|other than|aside from
FIRST: first|beforehand
ASK: ask|ask me|check with me|check in with me|confirm with me|ask for permission|ask permission|permission|approval
ASK: my ok|my okay|go ahead|confirmation|ask for confirmation|ask for approval|wait for approval|wait for my approval
ASK: i say so|i tell you|i tell you to|i ask|i ask you to|i ask for|i ask for it|i approve|i confirm|i request|told to
ASK: explicitly asked|i explicitly ask|i explicitly say so|explicitly requested|explicit permission|explicit approval
ASK: wait for my ok|wait for my go ahead|wait for confirmation|my say so|consent|i say|i ask for one|i ask for them
BECAUSE: because|cuz|coz|since|so that|otherwise|as it|as they|so we|so i|so it|so they|or else|due to|which
IT: it|its|they|theyre|thats
IT myself: i will|let me
IT lack: i dont have|we dont have
THIS: this|these|those
THAT: that
WRITE IN: go in|goes in|go at|goes at|belong in|live in
USE make_: use make|run make
AND: and|plus|as well as|&
OR: or
OR NOT: nor
BUT: but|however|though|so
"""

SYNONYMS = """
edit: modify|change|touch|alter|update|mess with|tamper with|tweak
delete: remove|erase|get rid of|rm|wipe|strip
reply: answer|respond|response|talk|speak|chat|communicate|converse
dependency: dep|deps|package|library|lib|libs|third party package|third party library
install: installation
doc: docs|documentation|document
test: test suite|test case
config: configuration|config file|configuration file
repo: repository
folder: directory|dir
pr: prs|pull request|pull requests|merge request|merge requests
WRITE pr: open pr|open a pr|open prs|open pull request|open pull requests|open a pull request|raise a pr
WRITE draft pr: open draft pr|open draft prs|open a draft pr|open draft pull requests|open prs as draft
database: db
production: prod
development: dev
environment: env
variable: var|vars
function: func|fn
argument: arg|args|param|parameter
message: msg
comment: code comment
typehint: type hint|type annotation|type hinting
javascript: js
typescript: ts
postgres: postgresql
kubernetes: k8s
node: nodejs|node.js
lint: linter
format: formatter
indent: indentation
emoji: emojis|emoticon
secret: credential
main: main branch
master: master branch
forcepush: force push|push --force|push -f|git push --force|git push -f
commit: git commit
push: git push
rebase: git rebase
hardcode: hard code
backcompat: backward compatibility|backwards compatibility|backward compatible|backwards compatible|back compat
manual: manually|by hand
automatic: automatically|auto
local: locally
global: globally
short: brief|concise|terse|succinct|briefly|concisely
long: verbose|lengthy|detailed|wordy
small: tiny
large: big|huge
summary: summarize|summarise|recap
apology: apologize|apologise|say sorry
print: print statement|print call
logging: logger
emdash: em dash
character: char|chars|column|cols
line: line length|line width
filename: file name
packagemanager: package manager|package management|dependency management
testrunner: test runner|test framework|testing framework
max: maximum|at most|no more than|not more than|up to|limit|limited to|cap|capped at|less than|fewer than|or less
max: or fewer|no longer than|shorter than
min: minimum|at least|no less than|no fewer than|or more
above: more than|longer than|greater than|exceed|beyond
second: sec|secs
singlequote: single quote
doublequote: double quote
snakecase: snake case|snake_case
camelcase: camel case
pascalcase: pascal case
kebabcase: kebab case
lowercase: lower case
uppercase: upper case|all caps
british: british english|uk english|british spelling|uk spelling
american: american english|us english|american spelling|us spelling
chinese: mandarin
space: whitespace
esm: es modules|esmodules
commonjs: cjs
tailwind: tailwindcss|tailwind css
1: one
2: two
3: three
4: four
5: five
8: eight
10: ten
"""

# Words that begin an instruction of their own after "and" or a comma.
ACTIONS = """
edit delete reply install commit push forcepush merge rebase squash deploy test lint format build check read explain
show tell log print mock hardcode call import export return throw raise catch rename move open close start restart
kill review fix handle validate store save pin bump publish release tag sign amend pull fetch indent wrap name
enable send share expose mention refactor guess assume summary apology search verify split sort work
"""
