/* Two threads move money between two accounts, and each account has a lock. */
#include <pthread.h>

struct account {
	pthread_mutex_t lock;
	unsigned balance;
};

static struct account alice = {PTHREAD_MUTEX_INITIALIZER}, bob = {PTHREAD_MUTEX_INITIALIZER};

static void transfer(struct account *from, struct account *to, unsigned amount)
{
	pthread_mutex_lock(&from->lock);
	pthread_mutex_lock(&to->lock);
	from->balance -= amount;
	to->balance += amount;
	pthread_mutex_unlock(&to->lock);
	pthread_mutex_unlock(&from->lock);
}

static void *refund(void *unused)
{
	transfer(&bob, &alice, 1);
	return unused;
}

void pay(unsigned amount)
{
	pthread_t other;

	pthread_create(&other, NULL, refund, NULL);
	if (amount == 500)
		transfer(&alice, &bob, amount);
	pthread_join(other, NULL);
}
