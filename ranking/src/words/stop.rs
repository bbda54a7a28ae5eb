//! Words that say nothing about what is being looked for. They are indexed, and dropped only from queries.

#[rustfmt::skip]
pub fn is_stop_word(word: &str) -> bool {
    matches!(word,
        "a" | "an" | "the" | "this" | "that" | "these" | "those" | "some" | "any" | "such"
        | "i" | "me" | "my" | "we" | "us" | "our" | "you" | "your" | "it" | "its" | "they" | "them" | "their"
        | "he" | "she" | "his" | "her"
        | "am" | "is" | "are" | "was" | "were" | "be" | "been" | "being" | "has" | "have" | "had"
        | "do" | "does" | "did" | "can" | "could" | "will" | "would" | "shall" | "should" | "may" | "might" | "must"
        | "no" | "not" | "dont" | "doesnt" | "didnt" | "isnt" | "arent" | "wasnt" | "cant" | "wont"
        | "what" | "when" | "where" | "which" | "who" | "why" | "how" | "here" | "there"
        | "and" | "or" | "but" | "if" | "so" | "than" | "then" | "because" | "also" | "just" | "too" | "very"
        | "about" | "as" | "at" | "by" | "for" | "from" | "in" | "into" | "of" | "on" | "to" | "with"
        | "的" | "了" | "是" | "在" | "和" | "与" | "吗" | "呢" | "吧" | "我" | "们" | "你" | "这" | "那" | "不"
        | "有" | "一" | "个" | "为" | "什" | "么" | "怎" | "办" | "以" | "要" | "会" | "被" | "把" | "就" | "都"
        | "什么" | "为什" | "怎么" | "么办" | "如何" | "我们" | "这个" | "可以"
        | "です" | "ます" | "する" | "した" | "して" | "ない" | "なぜ")
}

/// The endings that Korean attaches to a noun.
pub fn is_korean_particle(c: char) -> bool {
    "은는이가을를의에도과와로".contains(c)
}
