//! The order of a parent's children.

use std::collections::HashMap;

use crate::text::{excerpt, some_of};

/// Given each name with those that it depends on, finds repeated names, dependencies on nothing, and cycles.
pub fn check_order(split: &[(String, Vec<String>)]) -> Vec<String> {
    let mut problems = Vec::new();
    let mut dependants: HashMap<&str, Vec<usize>> = HashMap::new();
    for (name, _) in split.iter().filter(|(name, _)| !name.is_empty()) {
        if dependants.insert(name, Vec::new()).is_some() {
            problems.push(format!("holds \"{}\" twice", excerpt(name)));
        }
    }
    let mut waiting = vec![0; split.len()];
    for (index, (name, depends_on)) in split.iter().enumerate() {
        for dependency in depends_on {
            match dependants.get_mut(dependency.as_str()) {
                Some(dependants) => {
                    dependants.push(index);
                    waiting[index] += 1;
                }
                None => {
                    problems.push(format!("has no \"{}\", on which \"{}\" depends", excerpt(dependency), excerpt(name)))
                }
            }
        }
    }
    let mut ready: Vec<usize> = (0..split.len()).filter(|&index| waiting[index] == 0).collect();
    while let Some(done) = ready.pop() {
        for index in dependants.remove(split[done].0.as_str()).unwrap_or_default() {
            waiting[index] -= 1;
            if waiting[index] == 0 {
                ready.push(index);
            }
        }
    }
    let stuck: Vec<&str> =
        split.iter().zip(waiting).filter(|(_, left)| *left > 0).map(|((name, _), _)| &**name).collect();
    if !stuck.is_empty() {
        problems.push(format!("has a dependency cycle, so these could never start: {}", some_of(&stuck)));
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problems(split: &[(&str, &[&str])]) -> Vec<String> {
        let entry =
            |(name, others): &(&str, &[&str])| (name.to_string(), others.iter().map(ToString::to_string).collect());
        check_order(&split.iter().map(entry).collect::<Vec<_>>())
    }

    #[test]
    fn a_diamond_is_no_cycle() {
        assert_eq!(problems(&[("d", &["b", "c"]), ("b", &["a"]), ("c", &["a", "a"]), ("a", &[])]), [""; 0]);
    }

    #[test]
    fn every_fault_in_the_order_is_named() {
        assert_eq!(
            problems(&[("a", &["b"]), ("b", &["a"]), ("c", &["x"]), ("c", &[]), ("e", &["e"])]),
            [
                "holds \"c\" twice",
                "has no \"x\", on which \"c\" depends",
                "has a dependency cycle, so these could never start: a, b, e",
            ]
        );
    }
}
