"""English cues for boilerplate, round-ups, outlet names and number bounds."""

from incong.text.cues import Cues

_CREDIT = (
    r"\b(?:getty|reuters|afp|ap|epa|photo(?:graph)?s?|images?|shutterstock|handout|courtesy|supplied|archives?)\b"
    r"|\b(?:file|credit)(?= ?[:/,)\]])"
)
_BYLINE_ROLE = (
    r"(?i:(?:additional )?(?:report(?:ing|ed)|writ(?:ing|ten)|edit(?:ing|ed)|compiled|produced|translated|words|story"
    r"|photo(?:graph)?s?|pictures?|video|graphics?|posted|published) )?(?i:by):?"
)
_JOB_TITLE = r"staff|senior|chief|special|political|business|(?:\w+ )?(?:reporter|writer|correspondent|editor)s?"
_NAME = r"[A-ZÀ-Þ][\w.'’/&-]*+"
_BYLINE_WORD = (
    rf"{_BYLINE_ROLE}|{_NAME}|{_JOB_TITLE}|and|with|for|of|in|at|on|the|our|de[lr]?|v[ao]n|bin|al-\w+|la|updated|published"
    r"|[ap]\.?m\.?|[&|•·/–—-]+|[\d@(][\w:/.@)-]*+|[\w.]+@[\w.]+"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_WORD = rf"{_MONTH}|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\d+(?:st|nd|rd|th)?|[ap]\.?m|[a-z]{{1,3}}t|utc|on|updated|ago|(?:hour|min|day)\w*"
_ROUNDUP_LABEL = (
    r"live (?:updates?|blog|coverage)|as it happened|(?:\w+ )?round-?up|(?:morning|evening|daily|weekly|weekend) (?:briefing|digest)"
    r"|top (?:stories|headlines)|in brief|live"
)
_OUTLET_NOUN = (
    r"news|times|post|gazette|herald|tribune|journal|chronicle|courier|observer|telegraph|guardian|independent|daily"
    r"|weekly|mail|mirror|express|standard|sun|star|press|globe|examiner|[ie]nquirer|dispatch|sentinel|ledger|bulletin"
    r"|echo|argus|advertiser|mercury|bee|beacon|magazine|radio|tv|insider|messenger|recorder|bugle|clarion|newsroom"
)
# These often end a claim too, so the name must have exactly two words, or start with "the".
_AMBIGUOUS_OUTLET_NOUN = r"online|today|live|wire|network|media|sports?|business|register|monitor|review|citizen"
# A word before the noun must not be a verb, a preposition or a quantity: "Mayor Quits Post", "Fined Three Times".
_NON_NAME_WORD = (
    r"(?!(?:news|times|sports|business|press|united|associated|texas|kansas|dallas|paris|wales|leeds)\b)[a-z]+(?:ed|[^s\W]s)"
    r"|is|was|to|in|on|at|by|for|from|with|over|an?|no|not|his|her|its|their|fake|bad|good|quit|lost|left|hit|shot|die|dead"
    r"|two|three|four|five|six|seven|eight|nine|ten|many|several|blame|ban|sue|arrest|raid|kill|slam|attack|will"
)
_REPORTED_SPEECH = r"\b(?:said|says|told|announced|according to)\b"
_NO_SPEECH = rf"(?!.*{_REPORTED_SPEECH})"

CUES = Cues(
    furniture_start=(
        r"[\s(\[*_|>•-]*(?:"
        r"[—–] ?with assistance |[—–][^()]{2,50}\(@\w+\) \w+ \d+, \d{4}$|also on [\w ]{2,20}:"
        r"|(?:file |stock )?(?:photo(?:graph)?|image|picture[sd]?|caption|credit|video|illustration|source|author|byline|tags"
        r"|topics|related(?: \w+)?|read(?: more| also| next)?|also read|see also|more(?: on this| from [\w ]+)?|watch|listen"
        r"|correction|clarification|editor's note|disclaimer|recommended|trending|up next|don't miss|most read"
        r"|you may also like|contributing|contributors?)\s*[:|]"
        r"|file\s*[-–—:]|(?:image|media|photo) (?:caption|source|copyright|credit)|(?:©|copyright (?:©|\(c\)|\d{4}))"
        r"|(?:last |first |originally )?(?:updated|published|posted|modified)"
        rf"(?::| (?=.*\d)(?:(?>{_DATE_WORD})(?![a-z])\W*+)++(?:$|by ))"
        rf"|(?:follow|find|join) (?:us|our)\b{_NO_SPEECH}|like (?:us on|our \w*\W?page)"
        r"|follow .{2,50} on (?:twitter|x\b|facebook|instagram|google)"
        rf"|(?:sign up|subscribe) (?:for|to|here|now){_NO_SPEECH}|share (?:this|on)\b|read or share|listen to (?:this )?article"
        r"|click here|(?:advertisement|story continues below\w*|continue reading|read more|read the full (?:story|article))\W*$"
        r"|(?:read|see|find out) (?:more|the (?:full|rest of the) \w+) (?:at|on|here|about|from)\b|read (?:more|also|next) ?[-–—»>]"
        r"|(?:start (?:the|your) day smarter|want (?:more )?(?:news|stories))\b|your browser does not support"
        r"|this (?:story|article|report|post)(?: and headline)? (?:(?:has|have) been|was|is being|will be) (?:\w+ly |first )?"
        r"(?:updated|corrected|amended|edited|republished|(?:published|produced|reported) (?:by|in partnership))"
        r"|this (?:story|article|post) (?:is (?:developing|breaking|part of|republished)|(?:was |is )?(?:first|originally) )"
        r"|this is a (?:developing|breaking)(?: news)? story|an? (?:earlier|previous) version of this (?:story|article|report|post)"
        r"|the (?:writer|author) (?:is (?:an?|the) (?!.*\b(?:said|was|were)\b)|can be (?:reached|contacted))|(?:mon|tues|wednes|thurs|fri|satur|sun)day, \w+ \d+, \d{4}$"
        r")"
    ),
    furniture_end=(
        rf"[(\[][^()\[\]]*(?:{_CREDIT})[^()\[\]]*[)\]]\W*$"
        r"|\b(?:photo(?:graph)?|image|picture|credit)(?: credit)?: [^.]*\.?$|[.)] (?:photo(?:graph)?|image|picture) by [^.]*\.?$"
        r"|getty images\W*$|contributed (?:to this (?:report|story|article|post|piece)|reporting)[^.]*\.?$|rights reserved\W*$"
        r"|unsubscribe at any ?time\W*$|terms of (?:service|use) apply\W*$"
    ),
    footer=(
        r"follow (?:us|him|her|them|@)|(?:our|free|daily|weekly|morning) newsletter|in your inbox|to your inbox"
        r"|(?:download|get) (?:our|the) .{0,25}app\b|on google news|rights reserved|may not be (?:published|reproduced)"
        r"|(?:can be reached|reach (?:him|her|them|the \w+)|e-?mail (?:him|her|us)|contact (?:him|her|us)|write to \w+) at"
        r"|contributed to this (?:report|story|article)|our (?:whatsapp|telegram|youtube) channel|(?:views|opinions) expressed (?:here|are|in this|above)"
        r"|\bis an? (?:[\w-]+ ){0,3}(?:reporter|writer|correspondent|columnist|editor|journalist) (?:for|at|based|covering|who|with)"
        r"|^[^.]{3,40} covers [^.]{3,80} for |support (?:our|independent|local) journalism|(?:got|have) a (?:news )?tip"
    ),
    notice=(
        r"\b(?:we|(?:this|our) (?:web)?site) uses? cookies|accept (?:all )?cookies|cookie (?:policy|settings|preferences)"
        r"|to (?:continue|keep) reading|(?:subscribe|sign in|log in|register) (?:now |today )?to (?:read|continue|unlock|view|access)"
        r"|already (?:a subscriber|have an account)|(?:for|to) (?:paid |premium )?(?:subscribers|members) only"
        r"|(?:only available|available only|exclusive|reserved) (?:to|for) (?:paid |premium |our )?(?:subscribers|members)"
        r"|this (?:article|content|story) is for (?:\w+ )?subscribers|free articles?\b|enable (?:javascript|cookies)"
        r"|(?:disable|turn off) your ad ?block|access denied|page not found|you are (?:not )?a (?:robot|human)"
        r"|not available in your (?:region|country)|unlimited (?:digital )?access"
    ),
    advert=(
        r"\d+ ?% off|(?:buy|order|shop|apply|book|call|bet|enrol+) (?:now|today|yours)|promo code|use code|coupon|discount"
        r"|free (?:shipping|delivery|spins|quote)|limited[- ]time|money[- ]back|\bbonus\b|casino|\bloans?\b|lose \w+ (?:pounds|kilos)"
    ),
    roundup=(
        rf"(?:^|[-–—:|] ?)(?:{_ROUNDUP_LABEL})(?: ?[-–—:|,(](?!\w)|\W*$| for \w+,? \d)|\blive (?:updates?|blog)\b|as it happened"
        r"|(?<!\bto )\blive:|\bround-?up(?::| of (?:the |today|this ))|\b(?:news|weekly|daily|sports?|weekend) round-?up\b"
        r"|\bnews (?:in brief|briefs|digest|wrap)|\b(?:morning|evening|daily|weekly|weekend) (?:briefing|digest)(?::|$)"
        r"|\b(?:\d+|five|ten) things (?:to know|you need to know) (?:for|today|this)|\bweek in (?:review|pictures)"
        r"|(?:today|week|day)'s (?:top )?(?:headlines|papers|stories)|what the papers say|wikinews shorts"
    ),
    outlet=(
        rf"^(?:(?!(?:{_NON_NAME_WORD}) )[\w.'&-]+ ){{0,4}}(?:\w+-)?(?:{_OUTLET_NOUN})(?: online| \d\d?| of \w+| uk| us)?$"
        rf"|^(?:the (?:\w+ )?)?(?!(?:{_NON_NAME_WORD}) )\w+ (?:{_AMBIGUOUS_OUTLET_NOUN})$|^\w+news\d*$"
    ),
    section=(
        r"(?:\w+ )?news|world|politics|business|sports?|travel|opinion|health|science|tech(?:nology)?|culture|entertainment"
        r"|lifestyle|environment|education|money|economy|local|national|football|analysis|editorial|video|weather|crime"
    ),
    byline=rf"(?![^a-z]{{25,}}\.$)[\s(\[*_|>•-]*{_BYLINE_ROLE} (?:the |our )?(?:{_NAME}|{_JOB_TITLE})(?:[,;:]? (?>(?:{_BYLINE_WORD})(?![\w-])))*+\W*",
    teaser=r"(?=.{25,200}$)(?:[^:.]|\.(?= ?\d|['’]))++: ?['‘]?[A-Z](?:\S*+ ){3,}+\S*(?:\w|\w['’?])",
    inline_boilerplate=r"The post (?<!\wThe post )(?=[A-Z\d'‘\"“]).{5,200} (?:appeared first|first appeared) on .{2,60}$",
    reported_speech=_REPORTED_SPEECH,
    truncation=r"(?:…|\.\.\.)\W*(?:(?:read|see) more|continue reading|read the (?:full|rest)[\w ]*|more)\W*$",
    over=r"(?:over|more than|at least|above|tops?|exceeds?|past|surpass(?:es)?) \W?#|#\+|#-plus",
    nearly=r"(?:nearly|almost|under|up to|less than|below|close to|nears?|approach(?:es)?) \W?#",
    dateline=r"^(?:[A-Z][\w.,' /-]{1,40} ?)?\((?:[A-Z][A-Za-z ]{1,20})\) ?[-–—]* ?|^[A-Z][A-Z.' ]{3,30}(?:, [A-Z][\w. ]{1,15})? ?[-–—]+ ?",
    sign_off=r"\s*\((?:Reporting|Writing|Editing) by [^()]*\)$|\s+(?:Reuter|REUTER)$",
)
