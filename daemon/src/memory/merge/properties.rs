//! Five clones and a remote, with no git and no SQLite.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

const CLONES: usize = 5;

type Ref = BTreeMap<EntryId, Held>;

fn note(id: &str, author: &str) -> Entry {
    let fields = serde_json::json!({
        "id": id, "type": "decision", "message": format!("Note {id}"), "agent": "user", "author": author,
        "created_at": "2026-06-01T12:00:00Z", "branch": "main",
    });
    serde_json::from_value(fields).unwrap()
}

#[derive(Default)]
struct Member {
    name: String,
    entries: BTreeMap<EntryId, Entry>,
    known: BTreeMap<EntryId, Known>,
}

impl Member {
    fn held(&mut self, id: &EntryId) -> Held {
        let entry = self.entries.get(id).cloned();
        if let Some(entry) = &entry {
            let is_author = entry.author.as_ref() == Some(&self.name);
            let known = Known::caught_up(self.known.get(id), entry, Seen::of(entry, []), is_author);
            self.known.insert(id.clone(), known);
        }
        Held { entry, standing: self.known.get(id).map(|known| known.standing.clone()).unwrap_or_default() }
    }

    fn receive(&mut self, remote: &Ref) {
        for (id, theirs) in remote {
            let Held { entry, standing } = merge(self.held(id), theirs);
            let seen = entry.as_ref().map(|entry| Seen::of(entry, [])).unwrap_or_default();
            self.known.insert(id.clone(), Known { standing, seen, is_author: false });
            self.entries.remove(id);
            self.entries.extend(entry.map(|entry| (id.clone(), entry)));
        }
    }

    /// What it would push on top of what it has fetched.
    fn propose(&mut self, fetched: &Ref) -> Ref {
        self.receive(fetched);
        let ids = BTreeSet::from_iter(self.entries.keys().chain(self.known.keys()).cloned());
        let merged = |id: EntryId| (id.clone(), merge(fetched.get(&id).cloned().unwrap_or_default(), &self.held(&id)));
        ids.into_iter().map(merged).collect()
    }

    /// Gives the id of what it erased.
    fn work(&mut self, step: usize, random: &mut Rng) -> Option<EntryId> {
        let (some, new) = (random.choice(Vec::from_iter(self.entries.keys().cloned())), format!("{step:04}"));
        match (random.usize(..7), some.as_ref().and_then(|id| self.entries.get_mut(id))) {
            (0, Some(entry)) => entry.hidden = !entry.hidden,
            (1, Some(entry)) => entry.branch = Some(new),
            (2, Some(entry)) => {
                entry.commit =
                    Some(new.into()).filter(|_| entry.author.as_ref() == Some(&self.name)).or(entry.commit.take())
            }
            (3, Some(entry)) => entry.supersedes.clear(),
            (4, Some(entry)) if entry.author.as_ref() == Some(&self.name) => {
                let id = entry.id.clone();
                self.entries.remove(&id);
                self.known.insert(id.clone(), Known { standing: Standing::erased(), ..Known::default() });
                return Some(id);
            }
            _ => {
                let supersedes = Vec::from_iter(some.filter(|_| random.bool()));
                self.entries.insert(new.as_str().into(), Entry { supersedes, ..note(&new, &self.name) });
            }
        }
        None
    }
}

#[test]
fn clones_converge_whatever_the_order_the_races_and_the_fate_of_the_ref() {
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let mut team = Vec::from_iter((0..CLONES).map(|n| Member { name: n.to_string(), ..Member::default() }));
        let (mut remote, mut past, mut under_way) = (Ref::new(), vec![Ref::new()], BTreeMap::new());
        let mut alive = BTreeSet::new();
        for step in 0..120 {
            let who = random.usize(..CLONES);
            match random.usize(..20) {
                0..9 => {
                    let had = BTreeSet::from_iter(team[who].entries.keys().cloned());
                    team[who].work(step, &mut random).iter().for_each(|id| _ = alive.remove(id));
                    alive.extend(team[who].entries.keys().filter(|id| !had.contains(*id)).cloned());
                }
                9..14 => _ = under_way.insert(who, (remote.clone(), team[who].propose(&remote))),
                14..19 => {
                    // The lease: a push counts only if the ref hasn't moved. Its sender may die before it hears.
                    if let Some((_, pushed)) = under_way.remove(&who).filter(|(lease, _)| *lease == remote) {
                        past.push(std::mem::replace(&mut remote, pushed));
                        team[who].receive(if random.bool() { &remote } else { &past[0] });
                    }
                }
                _ => remote = random.choice(&past).unwrap().clone(),
            }
        }
        for member in &mut team {
            remote = member.propose(&remote);
        }
        for member in &mut team {
            assert_eq!(member.propose(&remote), remote, "seed {seed}: there is nothing new to push");
        }
        assert!(team.iter().all(|member| member.entries == team[0].entries), "seed {seed}");
        assert_eq!(BTreeSet::from_iter(team[0].entries.keys().cloned()), alive, "seed {seed}");
    }
}

#[test]
fn neither_order_nor_repeats_change_a_merge() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let copy = |name: usize| {
            let mut member = Member { name: name.to_string(), ..Member::default() };
            let (id, first) =
                (EntryId::from("a"), Held::new(Entry { supersedes: vec!["b".into()], ..note("a", "0") }, None));
            member.receive(&Ref::from([(id.clone(), first)]));
            for step in 0..random.usize(..6) {
                member.entries.retain(|other, _| *other == id);
                member.work(name * 10 + step, &mut random);
                member.held(&id);
            }
            member.held(&id)
        };
        let mut copies = Vec::from_iter((0..CLONES).map(copy));
        let merged = copies.iter().fold(Held::default(), merge);
        copies.extend_from_within(..random.usize(..CLONES));
        random.shuffle(&mut copies);
        let (left, right) = copies.split_at(random.usize(..copies.len()));
        let [left, right] = [left, right].map(|half| half.iter().fold(Held::default(), merge));
        assert_eq!(merge(right, &left), merged, "seed {seed}");
    }
}

#[test]
fn a_copy_changes_neither_our_words_nor_their_author_and_hides_no_pinned_rule() {
    let ours = Entry { pinned: true, ..note("a", "Ada") };
    let theirs = Entry { message: "Other words".into(), hidden: true, ..note("a", "Eve") };
    let merged = merge(Held::new(ours.clone(), None), &Held::new(theirs.clone(), None));
    assert_eq!((merged.entry, merged.standing.hidden.is_on()), (Some(ours), true));

    let unsigned = Entry { author: None, ..note("a", "") };
    assert_eq!(
        merge(Held::new(unsigned, None), &Held::new(theirs, None)).entry.unwrap().author.as_deref(),
        Some("Eve")
    );
}
