"""Kheperax's rollouts a second, on its default maze. Needs `kheperax==0.2.0`, in its own venv."""

import timeit

import jax

vars(jax).update(tree_map=jax.tree_util.tree_map, tree_leaves=jax.tree_util.tree_leaves)  # moved

from kheperax.tasks import config, main  # noqa: E402

ROBOTS = 512
settings, key = config.KheperaxConfig.get_default(), jax.random.PRNGKey(0)
settings.episode_length = 400
env, policy, scoring = main.KheperaxTask.create_default_task(settings, key)
observations = jax.numpy.zeros((ROBOTS, env.observation_size))
population = jax.vmap(policy.init)(jax.random.split(key, ROBOTS), observations)
evaluate = jax.jit(lambda population: scoring(population, key)[:2])
print(ROBOTS / min(timeit.repeat(lambda: jax.block_until_ready(evaluate(population)), number=1)))
