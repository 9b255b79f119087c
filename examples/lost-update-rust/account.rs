//! Two threads each pay into an account, by reading its balance and writing it back.
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{env, sync::Mutex, thread};

#[derive(Default)]
struct Account {
    balance: AtomicU32,
    lock: Mutex<()>,
}

impl Account {
    #[inline(never)]
    fn balance(&self) -> u32 {
        self.balance.load(SeqCst)
    }

    #[inline(never)]
    fn set_balance(&self, balance: u32) {
        self.balance.store(balance, SeqCst);
    }

    fn pay_in(&self, amount: u32, locks: bool) {
        let _guard = locks.then(|| self.lock.lock());
        self.set_balance(self.balance() + amount);
    }
}

fn main() {
    let fixed = env::var("VARIANT").as_deref() == Ok("fixed");
    let account = Account::default();
    thread::scope(|scope| {
        scope.spawn(|| account.pay_in(10, fixed));
        scope.spawn(|| account.pay_in(10, fixed));
    });
    assert_eq!(account.balance(), 20, "a payment was lost");
}
