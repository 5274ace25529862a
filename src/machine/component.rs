//! What the rooms keep in a state. The kernel holds these parts without knowing their types.

use std::any::{Any, TypeId};
use std::sync::Arc;

/// A room's part of a state. No method has a default, so merging and proving cannot leave a part out.
///
/// Each method should take its value apart by a pattern that names every field. A new field then fails to compile
/// until it is dealt with too.
pub trait Component: Clone + Default + Send + Sync + 'static {
    /// The part of a state that stands for both of two paths, or `None` if the paths must stay apart.
    fn join(&self, other: &Self) -> Option<Self>;

    /// Whether a round of a loop that began with `head` and ended with this may stand for every round.
    fn repeats(&self, head: &Self) -> bool;

    /// The part for another function that runs on the same path and inputs, and that had `earlier` until now.
    fn share_with(&self, earlier: &Self) -> Self;
}

/// A [`Component`] whose type is forgotten. The operands of each method have one type.
trait Erased: Any + Send + Sync {
    fn copy(&self) -> Part;
    fn join(&self, other: &Part) -> Option<Part>;
    fn repeats(&self, head: &Part) -> bool;
    fn share_with(&self, earlier: &Part) -> Part;
}

type Part = Arc<dyn Erased>;

fn typed<T: Component>(part: &Part) -> &T {
    (&**part as &dyn Any).downcast_ref().expect("each state has the same parts in the same order")
}

impl<T: Component> Erased for T {
    fn copy(&self) -> Part {
        Arc::new(self.clone())
    }

    fn join(&self, other: &Part) -> Option<Part> {
        Some(Arc::new(Component::join(self, typed(other))?))
    }

    fn repeats(&self, head: &Part) -> bool {
        Component::repeats(self, typed(head))
    }

    fn share_with(&self, earlier: &Part) -> Part {
        Arc::new(Component::share_with(self, typed(earlier)))
    }
}

/// One part for each room. Parts seldom change, so a fork shares them all through one count.
#[derive(Clone, Default)]
pub struct Components(triomphe::Arc<Vec<(TypeId, Part)>>);

impl Components {
    pub fn with<T: Component>(mut self) -> Components {
        triomphe::Arc::make_mut(&mut self.0).push((TypeId::of::<T>(), Arc::new(T::default())));
        self
    }

    #[inline]
    fn position<T: Component>(&self) -> usize {
        self.0.iter().position(|(id, _)| *id == TypeId::of::<T>()).expect("the hooks list every component")
    }

    #[inline]
    pub fn get<T: Component>(&self) -> &T {
        let (_, part) = self.0.iter().find(|(id, _)| *id == TypeId::of::<T>()).expect("the hooks list every component");
        debug_assert!((&**part as &dyn Any).is::<T>());
        // SAFETY: each part stands beside the id of its own type. Asking it again would slow every path's end.
        unsafe { &*Arc::as_ptr(part).cast::<T>() }
    }

    /// The part as it is now, for a caller that goes on to change the state.
    pub fn snapshot<T: Component>(&self) -> Arc<T> {
        let part: Arc<dyn Any + Send + Sync> = self.0[self.position::<T>()].1.clone();
        part.downcast().expect("it was found by its type")
    }

    pub fn get_mut<T: Component>(&mut self) -> &mut T {
        let position = self.position::<T>();
        let part = &mut triomphe::Arc::make_mut(&mut self.0)[position].1;
        if Arc::strong_count(part) > 1 {
            *part = part.copy();
        }
        let part: &mut dyn Any = Arc::get_mut(part).expect("nothing else holds it");
        part.downcast_mut().expect("it was found by its type")
    }

    /// Where its parts lie. A part that something else holds is copied before it changes.
    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|(_, part)| Arc::as_ptr(part).addr() as u64)
    }

    pub fn unshare(&mut self) {
        triomphe::Arc::make_mut(&mut self.0);
    }

    fn combine(&self, other: &Components, combine: impl Fn(&Part, &Part) -> Option<Part>) -> Option<Components> {
        let pairs = self.0.iter().zip(other.0.iter());
        let parts = pairs.map(|((id, part), (_, other))| Some((*id, combine(part, other)?)));
        Some(Components(triomphe::Arc::new(parts.collect::<Option<_>>()?)))
    }

    pub fn join(&self, other: &Components) -> Option<Components> {
        if triomphe::Arc::ptr_eq(&self.0, &other.0) {
            return Some(self.clone());
        }
        self.combine(other, |part, other| if Arc::ptr_eq(part, other) { Some(part.clone()) } else { part.join(other) })
    }

    pub fn repeats(&self, head: &Components) -> bool {
        self.0.iter().zip(head.0.iter()).all(|((_, part), (_, head))| part.repeats(head))
    }

    pub fn share_with(&self, earlier: &Components) -> Components {
        self.combine(earlier, |part, earlier| Some(part.share_with(earlier))).expect("every part can be shared")
    }
}
