"""The ways to take something back. Each pattern starts a clause, and its group is what is taken back."""

# ruff: noqa: E501 (one wording a line)

_X = r"([^,;:—–，；、]{2,120}?)"
_NAME = r"((?:[^\s,;]+ ){0,4}?[^\s,;]+)"
# The end of a clause.
_END = (
    r"(?=\s*(?:[,;:—–，；、(]|[.!?。！？]*$)| - "
    r"| (?:and (?:just|then|use|go|do|fix|run|let)|but|because|since|so|from now|going forward)\b)"
)
_THE = r"(?:(?:all|any|the|that|this|those|my|our|earlier|previous|prior|old|last|original|whole|standing) )"
_RULE = (
    r"(?:rule|instruction|guideline|guidance|convention|policy|preference|requirement|restriction|ban|directive"
    r"|advice|decision|procedure|gotcha)s?"
)
# These are a rule only when they are the speaker's own.
_REMARK = r"(?:request|comment|remark|note|message|point|thing|bit|part|stuff|line|statement)s?"
_ABOUT = r"(?:about|on|regarding|concerning|re:?|around|against|to|of|for|that|saying)"
_EARLIER = r"(?: (?:earlier|before|previously|yesterday|last \w+|the other day))?"
_I_SAID = (
    r"(?:i|we)(?:'ve| have| had)?(?: (?:just|ever|previously|earlier))? "
    rf"(?:said|told you|mentioned|wrote|asked(?: you| for)?|gave(?: you)?|set|decided|agreed){_EARLIER}"
)
_WORDS = rf"(?:what(?:ever)?|everything|anything|all|that|{_THE}+{_REMARK})(?: that)? {_I_SAID}(?: {_ABOUT})? {_X}"
_ONE = (
    rf"{_THE}+{_RULE}(?: {_I_SAID})? {_ABOUT} {_X}",
    rf"(?:my|{_THE}(?:earlier|previous|prior)) {_THE}*{_REMARK} {_ABOUT} {_X}",
    rf"{_THE}+{_NAME}[ -]{_RULE}(?: {_I_SAID})?",
)
_DROP = (
    r"(?:forget(?: about)?|ignore|disregard|scratch|scrap|strike|drop|ditch|discard|cancel|retract|revoke|rescind"
    r"|withdraw|lift|retire|kill|nix|axe|abandon|unlearn|undo|remove|delete|get rid of|do away with|throw (?:out|away)|take back"
    r"|never ?mind|nvm|pay no attention to|stop (?:following|applying|enforcing)|no more"
    r"|(?:don'?t|do not|no need to) (?:worry about|bother with|follow)"
    r"|(?:i'?m|i am|we'?re|we are) (?:dropping|scrapping|withdrawing|retracting|lifting|retiring|taking back)"
    r"|(?:i|we)(?:'ve| have)? (?:dropped|scrapped|lifted|retired))"
)
_VOID = (
    r"(?:no longer (?:applies|apply|holds?|stands?|matters?|counts?)"
    r"|(?:does|do)(?:n'?t| not) (?:apply|hold|stand|matter|count)(?: here)? any ?(?:more|longer)"
    r"|(?:is|are|'s) no longer (?:valid|true|needed|required|relevant|necessary|in (?:force|effect)|the case|a thing)"
    r"|(?:is|are)(?:n'?t| not) (?:valid|true|needed|required|relevant|the case) any ?more"
    r"|(?:is|are|was|has been)(?: now| hereby)? (?:obsolete|outdated|out of date|void|lifted|withdrawn|revoked"
    r"|rescinded|cancell?ed|dropped|scrapped|retired|dead|a mistake)|can go|can be (?:dropped|ignored|forgotten))"
    r"(?: now| here)?"
)
_THAT = (
    r"(?:that|this|it|(?:that|this|the last|my last|that last) (?:rule|instruction|one|message|bit)|what i just said)"
)
_UNSAY = (
    rf"(?:(?:forget(?: about)?|ignore|disregard|scratch|scrap|strike|cancel|never ?mind) {_THAT}|take (?:that|it) back)"
)
_STILL = rf"(?: any ?more)?{_EARLIER}(?: (?:please|entirely|completely|altogether))?{_END}"

# What leads up to the subject in other languages.
OPENING = r"^(?:(?:sobre|acerca|respecto|del?|d[oa]s?|sur|concernant|des|du|über|zu[mr]?|für|el|las?|los|[oa]s?|les?|die|den|das) )+"

# What may stand before the words proper.
LEAD = (
    r"(?:(?:ok(?:ay)?|oh|so|and|but|also|actually|well|hmm+|wait|no|sorry|please|pls|just|btw|fyi|now|hey|alright"
    r"|from now on|going forward|on second thoughts?|you know what|let'?s|(?:can|could|would) you|you (?:can|may)"
    r"|we can|feel free to|i want you to|i'?d like (?:you )?to|i(?= (?:take|withdraw|retract|revoke|rescind))"
    r"|por favor|bitte|пожалуйста|s'il te pla[iî]t|en fait|tu peux|puedes|pode|можешь)\b[ ,]*)*?"
)

# All that was said on a subject.
EVERYTHING = (
    rf"{_DROP} {_WORDS}{_STILL}",
    rf"{_DROP} {_I_SAID}(?: {_ABOUT})? {_X}{_STILL}",
    rf"{_DROP} {_THE}+{_RULE}(?<=s)(?: {_I_SAID})? {_ABOUT} {_X}{_STILL}",
    rf"{_WORDS}{_EARLIER} {_VOID}{_END}",
    rf"(?:pretend|act (?:like|as if)) i (?:never|didn'?t) (?:said|say|mention(?:ed)?|told you)(?: anything)?(?: {_ABOUT})? {_X}{_END}",
    rf"(?:i(?:'ve| have)? )?changed my mind (?:about|on|regarding) {_X}{_END}",
    rf"(?:olvidar?|olvídate de|olvide|ignorar?|descarta|retiro) (?:todo )?lo que (?:te )?(?:dije|he dicho|pedí)(?: antes)? {_X}{_END}",
    rf"(?:esque[cç][ea]r?|ignor[ae]r?|desconsider[ae]|retiro) (?:tudo )?o que (?:eu )?(?:te )?(?:disse|falei|pedi)(?: antes)? {_X}{_END}",
    rf"(?:oublie[zr]?|ignore[zr]?|je retire) (?:tout )?ce que (?:j'ai|je t'ai|je vous ai) (?:dit|demandé) (?:à propos |au sujet )?{_X}{_END}",
    rf"(?:vergiss|ignoriere?|vergessen sie)(?: bitte)?(?: alles)?,? was ich (?:dir |vorhin |früher )*(?:über|zum?|zur|wegen) {_X} (?:gesagt|geschrieben) habe?",
    rf"(?:забудь|игнорируй|проигнорируй)(?:те)?(?: то| всё| все)?,? что я (?:тебе |раньше )*(?:говорил|сказал|писал)а? (?:про|об?|насч[её]т) {_X}{_END}",
    rf"(?:dimentica|ignora) (?:quello|ciò) che (?:ti )?ho detto (?:su\w*|riguardo a\w*) {_X}{_END}",
    rf"(?:vergeet|negeer) wat ik (?:zei )?over {_X}(?: (?:heb gezegd|gezegd heb|zei))?{_END}",
    rf"请?你?(?:忘掉|忘记|忘了|忽略|不用管|别管|撤回|收回)我(?:之前|刚才|以前|先前)?(?:说|讲|提)过?的(?:关于)?{_X}(?:的(?:规则|要求|话|事|内容))?吧?{_END}",
    rf"请?你?(?:忘掉|忘记|忘了|忽略|撤回|收回)我?(?:之前|刚才|以前|先前)关于{_X}的(?:规则|要求|话|指示|说法)吧?{_END}",
    rf"(?:前に|さっき)?{_X}(?:について|に関して)(?:前に|さっき)?(?:言った|話した)(?:こと|の)[はを](?:忘れて|無視して|撤回|取り消し)(?!い|な|しな)\w*",
    rf"{_X}(?:에 대해서?|에 관해서?| 관련해서) (?:내가 |전에 )*(?:말한|했던|말했던) ?\w* (?:잊어|무시해|취소)\w*",
)

# One rule.
ONE = (
    *(rf"{_DROP} {rule}{_STILL}" for rule in _ONE),
    *(rf"{rule}{_EARLIER} {_VOID}{_END}" for rule in _ONE),
    *(rf"consider {rule} (?:lifted|withdrawn|revoked|void|dropped|cancell?ed|gone){_END}" for rule in _ONE),
    *(rf"(?:we|you|i) (?:don'?t|do not) (?:need|want|have) {rule} any ?more{_END}" for rule in _ONE),
    *(rf"(?:we|you|i) no longer (?:need|want|have|follow) {rule}{_END}" for rule in _ONE),
    rf"(?:olvida|olvídate de|ignora|descarta|anula|esque[cç][ea]|ignore|desconsider[ae]) (?:la|mi|a|minha) (?:regla|instrucción|norma|regra|instrução)(?: anterior)? {_X}{_END}",
    rf"(?:la|mi|a|minha) (?:regla|instrucción|norma|regra|instrução) {_X} (?:ya no (?:se )?(?:aplica|vale)|não (?:vale|se aplica) mais|já não (?:vale|se aplica)){_END}",
    rf"(?:oublie[zr]?|ignore[zr]?|annule[zr]?|laisse tomber) (?:la|ma|mon) (?:règle|consigne|instruction)(?: précédente)? {_X}{_END}",
    rf"(?:la|ma) (?:règle|consigne) {_X} (?:ne s'applique plus|n'est plus valable|ne tient plus){_END}",
    rf"(?:vergiss|ignoriere?|streiche?) (?:die|meine) (?:regel|anweisung|vorgabe) {_X}{_END}",
    rf"(?:vergiss|ignoriere?|streiche?) (?:die|meine) {_NAME}-(?:regel|anweisung|vorgabe){_END}",
    rf"(?:die|meine) (?:regel|anweisung|vorgabe) {_X} gilt nicht mehr{_END}",
    rf"(?:die|meine) {_NAME}-(?:regel|anweisung|vorgabe) gilt nicht mehr{_END}",
    rf"(?:забудь|отмени|отменяю|игнорируй)(?: про)?(?: мо[её])? (?:правило|указание) (?:про|об?|насч[её]т) {_X}{_END}",
    rf"(?:правило|указание) (?:про|об?|насч[её]т) {_X} (?:больше не (?:действует|актуально|нужно)|отменяется){_END}",
    rf"(?:我?(?:之前|以前)(?:说的)?)?(?:关于)?{_X}的?(?:那条|这条)?(?:规则|规定|约定)(?:已经)?(?:不再适用|作废|取消)了?{_END}",
    rf"{_X}(?:の|についての|に関する)(?:ルール|指示)[はを](?:もう)?(?:忘れて|無視して|撤回|取り消し|廃止)(?!い|な|しな)\w*",
    rf"{_X} (?:규칙|지시)[은는을를]? (?:이제 )?(?:잊어|무시해|취소)\w*",
)

# The rule is recalled first, and taken back in the next clause or sentence.
RECALLED = (
    rf"(?:remember |about |as for )?{_WORDS}",
    rf"i was wrong (?:about|on|to) {_X}",
    rf"(?:i know |earlier |before )?{_I_SAID}(?: {_ABOUT})? {_X}",
    *(rf"(?:remember |about |as for )?{rule}" for rule in _ONE),
)
AFTER_RECALLING = rf"\s*[,;:—–?.-]+\s*{LEAD}(?:{_UNSAY}|(?:that|it) ?{_VOID}){_END}"

BAN = (
    rf"(?:(?:you|we) (?:can|may)|(?:you|we)(?:'re| are) (?:allowed|free) to|feel free to|it'?s (?:fine|ok|okay) to)"
    rf"(?: now)? (?:start )?(?!try|run|check|test|look|see|read|do){_X} again(?: now)?{_END}",
    rf"(?:you|we) (?:can|may) go back to {_X}{_END}",
    rf"{_NAME} (?:is|are)(?: now)? (?:(?:allowed|permitted) (?:again|now)|(?:fine|ok|okay) again|no longer (?:banned|forbidden|off.limits)){_END}",
    rf"(?:ya )?puedes (?:volver a (?=usar)){_X}{_END}",
    rf"(?:ya puedes|puedes|(?:você )?pode|tu peux) (?:usar|utiliser) {_X} (?:de nuevo|otra vez|de novo|novamente|[àd]e? nouveau){_END}",
    rf"tu peux [àd]e? nouveau utiliser {_X}{_END}",
    rf"du (?:kannst|darfst) {_X} wieder (?:benutzen|verwenden|nutzen){_END}",
    rf"(?:можешь|можно) (?:снова|опять) использовать {_X}{_END}",
    rf"你?(?:现在)?(?:又可以|可以重新|可以再)使?用{_X}了{_END}",
)

DUTY = (
    rf"(?:you no longer (?:need|have) to|(?:there'?s |there is )?no longer any need to) {_X}{_END}",
    rf"(?:you (?:don'?t|do not) (?:need|have) to|no need to) {_X} any ?(?:more|longer){_END}",
)

# What was said just before.
LAST = (
    rf"{_UNSAY}{_END}",
    r"(?:never ?mind|nvm|forget i said (?:that|anything))(?=[.!]*$)",
    rf"(?:olvídalo|olvida eso|esquece isso|oublie ça|laisse tomber|vergiss (?:das|es)|забудь (?:это|об этом)){_END}",
    rf"(?:当我没说|刚才的话不算|今のは(?:忘れて|なし)\w*|방금 (?:건|말은) (?:잊어|취소)\w*){_END}",
)

# One of these is in every wording above. It spares nearly all turns the reading.
CUE = (
    r"(?i)forget|ignor|disregard|scra[tp]|strike|cancel|never ?mind|nvm|back\b|again|longer|any ?more|my mind|allowed"
    r"|permitted|rule|instruc|guid|convention|policy|preference|requirement|restriction|\bbans?\b|directive|advice"
    r"|decision|procedure|gotcha|\b(?:said|told|say|mention\w*|wrong|wrote|asked|decided|agreed|my|earlier|previous|prior)\b"
    r"|olv[ií]d|dij?[es]|dicho|falei|ped[ií]|reg[lr]a|norma|instru|pue?des?\b|pode|esque|oubli|retire|règle|consigne"
    r"|tomber|nouveau|verg[ie]|regel|anweisung|vorgabe|wieder|detto|negeer|забудь|игнор|правило|указание|снова|опять"
    r"|忘|忽略|管|撤回|收回|规|约定|可以|没说|不算|無視|取り消|廃止|なし|잊어|무시|취소"
)
# A sentence with one of these suspends a rule, or supposes, and takes nothing back.
PASSING = (
    r"\b(?:for now|for today|for the moment|this (?:once|time)|temporarily|(?:for|in|on) this (?:one|task|pr|change|commit"
    r"|file|session|case|fix|step|run)|por ahora|esta vez|por enquanto|desta vez|pour l'instant|cette fois|diesmal"
    r"|vorerst|пока|на этот раз)\b|^\W*(?:if|when|unless|once|suppose|maybe|perhaps)\b|暂时|这次|今回|이번"
)
# Programs have rules too.
OF_A_PROGRAM = (
    r"\b(?:\w*lint\w*|ruff|css|firewall|nginx|rewrite|redirect|routing|validation|make(?:file)?|grammar|iam|rls|cors"
    r"|retry|cache|alert|business|semgrep) (?:rule|polic)|\b(?:from|in) (?:the )?(?:readme|prompt|config|\S+\.\w{2,4}\b)"
    # With a verb of editing, only a word that plainly means an instruction will do.
    r"|\b(?:remove|delete|drop|undo|kill|get rid of) (?!.*\b(?:rule|instruction|convention|guid|ban\b|said|told|preference))"
)
