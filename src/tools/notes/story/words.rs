//! The English that the formatter knows: the words of software requirements, by class.

#[derive(Clone, Copy)]
pub enum Class {
    Verb,
    /// A verb that also describes a noun, as in "search bar".
    Modifier,
    /// A part of a product that takes an article, and that a verb before it describes.
    Control,
    /// One that takes an article, and that a verb before it acts on, as in "export report".
    Content,
    /// One that takes no article.
    Facility,
    Determiner,
    Pronoun,
    Object,
    Auxiliary,
    /// What ends a noun's own words: a preposition or a relative pronoun.
    Link,
    Comparative,
    Adverb,
    /// Any other word that is known not to be a name.
    Common,
}

impl Class {
    fn words(self) -> &'static str {
        match self {
            Self::Verb => VERBS,
            Self::Modifier => {
                "access audit back chat checkout comment contact control download drop edit email export \
                 filter help import like login logout order print progress push report reset review save \
                 search share sort support sync undo upload"
            }
            Self::Control => {
                "api app badge banner bar box button checkbox dialog dropdown editor endpoint \
                 feature field form function icon indicator menu modal option page panel picker \
                 screen sidebar tab toggle tool tooltip trail widget window wizard"
            }
            Self::Content => {
                "calendar cart chart dashboard feed filter link list log map overview preview \
                 report summary table timeline view wishlist"
            }
            Self::Facility => {
                "capability control functionality generation history integration management mode \
                 notifications suggestions support tracking"
            }
            Self::Determiner => {
                "a all an another any each every his her its multiple my no one our several some \
                 that the their these this those your"
            }
            Self::Pronoun => {
                "anybody anyone everybody everyone everything he i it nobody nothing others she \
                 somebody someone there they we you"
            }
            Self::Object => "it me myself them us",
            Self::Auxiliary => {
                "am are became become becomes can cannot could did do does gets goes had has have \
                 is may might must never remain remains should stays was were will would"
            }
            Self::Link => {
                "about across at by for from how if in into of on showing that to what when where \
                 whether which who why with without"
            }
            Self::Comparative => {
                "better cheaper clearer easier enhanced faster fewer greater higher improved \
                 increased less lower more quicker reduced safer shorter simpler"
            }
            Self::Adverb => "also always auto batch bulk just only",
            Self::Common => {
                "account advanced anonymous automatic billing business content custom daily dark \
                 data email engineering finance first-time full guest hourly keyboard logged-in \
                 marketing mobile monthly new offline online password payment people premium \
                 product project real-time registered returning sales security senior shopping social \
                 single site software staff system team time two-factor weekly"
            }
        }
    }
}

const VERBS: &str = "accept access achieve act activate add adjust allow analyse annotate answer \
    apply approve archive arrange ask assess assign attach audit authenticate automate avoid back \
    ban be block book bookmark boost bring browse build buy calculate call cancel capture catch \
    change chat check checkout choose claim clean clear click clone close collaborate collapse \
    collect combine comment communicate compare complete comply compose compress configure confirm \
    connect contact continue control convert copy correct count create crop cut deactivate debug \
    decide decline decrease decrypt define delegate delete deliver deploy detect disable discard \
    disconnect discover discuss dismiss display do download drag draw drop duplicate edit \
    eliminate email embed enable encrypt enrol enroll ensure enter escalate estimate evaluate exclude \
    expand explore export extend extract favorite feel fetch fill filter find finish fix flag \
    focus follow forward gain generate get give go grant group grow handle have help hide \
    highlight import improve include increase insert inspect install integrate investigate invite \
    join keep know label launch learn leave like limit link list listen load locate lock log login \
    logout look maintain make manage mark measure meet merge message migrate monitor move mute \
    navigate open opt order pause pay pick pin place plan play post prepare prevent preview print \
    process protect provide publish purchase push put rate reach react read receive record recover \
    redeem redo reduce refresh refund register reject remember remind remove rename renew reopen \
    reorder replace reply report request reschedule resend reserve reset resolve respond restart \
    restore restrict resume retrieve retry return reuse revert review revoke roll rotate run save \
    scan schedule scroll search secure see select sell send set share ship show sign skip solve \
    sort speed spend split spot start stay stop store stream streamline submit subscribe support \
    suspend switch sync tag take talk tell test toggle track transfer translate trigger trust try \
    turn understand undo unlock unsubscribe update upgrade upload use validate view visit vote \
    watch withdraw work write zoom";

const NOT_VERBS: &[&str] =
    &["concise", "enterprise", "expertise", "netlify", "precise", "shopify", "spotify"];

pub fn is(word: &str, class: Class) -> bool {
    class.words().split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub fn is_verb(word: &str) -> bool {
    let prefixes = ["auto-", "re-", "re", "un"];
    let mut stems = prefixes.iter().filter_map(|prefix| word.strip_prefix(prefix)).chain([word]);
    let has_verb_ending = word.len() > 5
        && ["ize", "yze", "ise", "ify"].iter().any(|ending| word.ends_with(ending))
        && !word.starts_with(char::is_uppercase)
        && !NOT_VERBS.contains(&word);
    has_verb_ending || stems.any(|stem| is(stem, Class::Verb))
}

pub fn is_adverb(word: &str) -> bool {
    is(word, Class::Adverb) || word.ends_with("ly") && !is_verb(word) && !is(word, Class::Common)
}

/// "saves", "fixes", "simplifies".
pub fn is_third_person_verb(word: &str) -> bool {
    let stems = [("s", ""), ("es", ""), ("ies", "y")];
    stems.iter().any(|(end, own)| {
        word.strip_suffix(end).is_some_and(|stem| is_verb(&format!("{stem}{own}")))
    })
}

/// "export" for "exporting", "save" for "saving", "tag" for "tagging".
pub fn verb_of_gerund(word: &str) -> Option<String> {
    let stem = word.strip_suffix("ing").filter(|stem| stem.is_ascii() && stem.len() > 1)?;
    let candidates = [stem.to_owned(), format!("{stem}e"), stem[..stem.len() - 1].to_owned()];
    candidates.into_iter().find(|verb| is_verb(verb))
}

/// Whether a noun ends as the name of an occupation does.
pub fn is_person(noun: &str) -> bool {
    ["admin", "ant", "ee", "ent", "er", "guest", "ian", "ist", "lead", "lyst", "nurse", "or"]
        .iter()
        .any(|ending| noun.ends_with(ending))
}

/// Whether a word, in lower case, is known not to be a name.
pub fn is_common(word: &str) -> bool {
    let classes = [
        Class::Common,
        Class::Comparative,
        Class::Control,
        Class::Content,
        Class::Facility,
        Class::Link,
    ];
    classes.into_iter().any(|class| is(word, class))
        || is_verb(word)
        || is_adverb(word)
        || is_third_person_verb(word)
        || verb_of_gerund(word).is_some()
        || is_person(word.strip_suffix('s').unwrap_or(word))
            && !["docker", "twitter"].contains(&word)
}

/// By the sound that the word starts with: "an hour", "a user", "an SRE", "a UX designer".
pub fn indefinite_article(word: &str) -> &'static str {
    let lower = word.to_lowercase();
    let starts = |prefixes: &str| prefixes.split(' ').any(|prefix| lower.starts_with(prefix));
    let capitals = word.chars().take_while(char::is_ascii_uppercase).count();
    let is_spelled_out = (1..=3).contains(&capitals)
        && !word[capitals..].starts_with(char::is_lowercase)
        || capitals > 3 && !word[..3].contains(['A', 'E', 'I', 'O', 'U']);
    let has_vowel_sound = if is_spelled_out {
        starts("a e f h i l m n o r s x")
    } else {
        starts("unid unim unin heir honest honor honour hour 8")
            || starts("a e i o u é") && !starts("eu one- once ubi uk uni ura use usu uti")
    };
    if has_vowel_sound { "an" } else { "a" }
}
