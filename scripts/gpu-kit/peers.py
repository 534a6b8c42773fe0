"""The GPU workloads of bench/workloads.ts in PyTorch, GPyTorch and JAX, in float32 with TF32 off.

usage: peers.py WORKLOAD PEER SIZE SECONDS

It prints one line of JSON. The data stay on the device, and nothing is read back within a group of steps.
"""
import json
import math
import os
import sys
import time
import warnings

STARTED = time.perf_counter()
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
warnings.simplefilter("ignore")

import numpy as np

LOG_TWO_PI = math.log(2 * math.pi)
host_random = np.random.default_rng(1)


class Torch:
    """Eager PyTorch, with its fused Adam."""

    steps_per_call = 10

    def __init__(self):
        import torch

        self.np, self.functional = torch, torch.nn.functional
        self.cuda = torch.cuda.is_available()
        torch.set_default_device("cuda" if self.cuda else "cpu")
        torch.backends.cuda.matmul.allow_tf32 = False
        self.about = {"version": torch.__version__, "device": torch.cuda.get_device_name() if self.cuda else "cpu"}
        self.relu, self.softplus = self.functional.relu, self.functional.softplus

    def array(self, values):
        return self.np.tensor(np.asarray(values, np.float32))

    def normal(self, _key, _stream, shape):
        return self.np.randn(shape)

    def rows(self, _key, count, size):
        return self.np.randint(count, (size,))

    def dense(self, x, weight, bias=None):
        return self.functional.linear(x, weight, bias)

    def layer_norm(self, x, gain, shift):
        return self.functional.layer_norm(x, gain.shape, gain, shift)

    def attention(self, query, key, value, scale):
        by_head = [part.swapaxes(1, 2) for part in (query, key, value)]
        return self.functional.scaled_dot_product_attention(*by_head, scale=scale).swapaxes(1, 2)

    def cholesky(self, matrix):
        # The plain `cholesky` waits for the device, to check for failure.
        return self.np.linalg.cholesky_ex(matrix).L

    def solve_lower(self, factor, right):
        return self.np.linalg.solve_triangular(factor, right, upper=False)

    def one_step(self, loss, parameters, rate):
        adam = self.np.optim.Adam([p.requires_grad_() for p in parameters.values()], rate, fused=True, capturable=self.cuda)

        def step():
            adam.zero_grad()
            value = loss(parameters, None)
            value.backward()
            adam.step()
            return value.detach()

        return step

    def trainer(self, loss, parameters, rate):
        step = self.one_step(loss, parameters, rate)
        return lambda: [step() for _ in range(self.steps_per_call)][-1].item()


class TorchGraph(Torch):
    """PyTorch with the whole step captured as a CUDA graph, which takes Python out of the loop."""

    def one_step(self, loss, parameters, rate):
        cuda, eager = self.np.cuda, super().one_step(loss, parameters, rate)
        with cuda.stream(cuda.Stream()):
            for _ in range(3):
                eager()
        cuda.synchronize()
        graph = cuda.CUDAGraph()
        with cuda.graph(graph):
            value = eager()
        return lambda: (graph.replay(), value)[1]


class Jax:
    """JAX, with a group of steps as one compiled loop."""

    steps_per_call = 10

    def __init__(self):
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax, self.np = jax, jax.numpy
        self.about = {"version": jax.__version__, "device": jax.devices()[0].device_kind}
        self.relu, self.softplus, self.cholesky = jax.nn.relu, jax.nn.softplus, jax.numpy.linalg.cholesky

    def array(self, values):
        return self.np.array(values, np.float32)

    def normal(self, key, stream, shape):
        return self.jax.random.normal(self.jax.random.fold_in(key, stream), shape)

    def rows(self, key, count, size):
        return self.jax.random.randint(key, (size,), 0, count)

    def dense(self, x, weight, bias=0):
        return x @ weight.T + bias

    def layer_norm(self, x, gain, shift):
        return gain * self.jax.nn.standardize(x) + shift

    def attention(self, query, key, value, scale):
        return self.jax.nn.dot_product_attention(query, key, value, scale=scale)

    def solve_lower(self, factor, right):
        return self.jax.scipy.linalg.solve_triangular(factor, right, lower=True)

    def trainer(self, loss, parameters, rate):
        import optax

        jax, adam = self.jax, optax.adam(rate)

        def step(_, carried):
            current, moments, count, _ = carried
            value, gradient = jax.value_and_grad(loss)(current, jax.random.fold_in(jax.random.key(1), count))
            move, moments = adam.update(gradient, moments)
            return optax.apply_updates(current, move), moments, count + 1, value

        group = jax.jit(lambda carried: jax.lax.fori_loop(0, self.steps_per_call, step, carried), donate_argnums=0)
        state = (parameters, adam.init(parameters), self.np.int32(0), self.np.float32(0))

        def call():
            nonlocal state
            state = group(state)
            return float(state[3])

        return call


class GPyTorch(Torch):
    """GPyTorch's own exact GP, by Cholesky."""


def regression(count):
    """The rows of bench/workloads.ts, from the same generator, so that the exact GP's objective can be compared."""
    states = [1]
    for _ in range(18 * count):
        states.append(states[-1] * 48271 % 2147483647)
    radius, angle = (np.array(states[1:]) / 2147483647).reshape(-1, 2).T
    normals = np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
    x = normals[: 8 * count].reshape(count, 8)
    return x, np.sin(x.sum(1)) + 0.1 * normals[8 * count :]


def gp(lib, size):
    """The negative log marginal likelihood, for an RBF kernel with 8 lengthscales."""
    xp, (x, y) = lib.np, map(lib.array, regression(size))
    lib.steps_per_call = 2
    if isinstance(lib, GPyTorch):
        import gpytorch

        kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel(ard_num_dims=8))
        likelihood = gpytorch.likelihoods.GaussianLikelihood()
        kernel.outputscale, kernel.base_kernel.lengthscale, likelihood.noise = 1.0, 2.0, 0.1

        def by_gpytorch(_parameters, _key):
            with gpytorch.settings.fast_computations(False, False, False):
                return -likelihood(gpytorch.distributions.MultivariateNormal(0 * y, kernel(x))).log_prob(y)

        return by_gpytorch, dict([*kernel.named_parameters(), *likelihood.named_parameters()]), 1e-6

    def loss(p, _key):
        scaled = x / xp.exp(p["lengthscale"])
        half_norms = 0.5 * (scaled**2).sum(1)
        covariance = xp.exp(p["variance"] + scaled @ scaled.T - half_norms[:, None] - half_norms[None, :])
        factor = lib.cholesky(covariance + xp.exp(p["noise"]) * xp.eye(size))
        white = lib.solve_lower(factor, y[:, None])
        return 0.5 * ((white**2).sum() + size * LOG_TWO_PI) + xp.log(factor.diagonal()).sum()

    starts = {"lengthscale": [2] * 8, "variance": 1, "noise": 0.1}
    return loss, {name: lib.array(np.log(value)) for name, value in starts.items()}, 1e-6


def dvip(lib, size, functions=20):
    """The negative ELBO of three implicit layers, each over 20 draws of a Bayesian network with two tanh layers of 10."""
    xp, count, outputs = lib.np, 10 * size, (8, 8, 1)
    all_x, all_y = map(lib.array, regression(count))
    start, noises = {"log noise": -5}, {}
    for layer, width in enumerate(outputs):
        start[f"{layer} mean"] = np.zeros((width, functions))
        start[f"{layer} root"] = np.stack([np.eye(functions) * (1 if width == 1 else 1e-5)] * width)
        if width > 1:
            start[f"{layer} log noise"] = np.full(width, -5)
        for depth, (fan_in, fan_out) in enumerate([(8, 10), (10, 10), (10, 1)]):
            for part, rows in (("weight", fan_in), ("bias", 1)):
                # A mean and a log deviation, shared by all entries.
                start[f"{layer} {depth} {part}"] = np.zeros(2)
                noises[f"{layer} {depth} {part}"] = lib.array(host_random.normal(size=(functions, rows, fan_out)))

    def loss(p, key):
        drawn = lambda name: p[name][0] + xp.exp(p[name][1]) * noises[name]
        chosen = lib.rows(key, count, size)
        hidden, y, kl = all_x[chosen], all_y[chosen], 0
        for layer, width in enumerate(outputs):
            values = hidden
            for depth in range(3):
                values = (xp.tanh(values) if depth else values) @ drawn(f"{layer} {depth} weight")
                values = values + drawn(f"{layer} {depth} bias")
            centre = values[..., 0].mean(0)
            features = (values[..., 0] - centre) / math.sqrt(functions - 1)
            weights, root = p[f"{layer} mean"], xp.tril(p[f"{layer} root"])
            mean, variance = (centre + weights @ features).T, ((root.mT @ features) ** 2).sum(1).T
            log_determinant = xp.log(root.diagonal(0, 1, 2) ** 2).sum()
            kl = kl + 0.5 * ((weights**2).sum() + (root**2).sum() - width * functions - log_determinant)
            if width > 1:
                deviation = xp.sqrt(variance + xp.exp(p[f"{layer} log noise"]))
                hidden = hidden + mean + deviation * lib.normal(key, layer + 1, (size, width))
        squares = (y - mean[:, 0]) ** 2 + variance[:, 0]
        return kl + count * 0.5 * (LOG_TWO_PI + p["log noise"] + squares.mean() / xp.exp(p["log noise"]))

    return loss, {name: lib.array(value) for name, value in start.items()}, 1e-3


def dknp(lib, size, context=25, points=38, width=128, heads=8, rank=64):
    """The DKNP's negative log-likelihood for each point: one attention path for the mean, and one for the covariance."""
    xp, inputs = lib.np, 2 * np.tanh(host_random.normal(size=(size, points, 1)))
    x, y = lib.array(inputs), lib.array(np.sin(3 * inputs))
    pairs = lib.array(np.concatenate([inputs, np.sin(3 * inputs)], 2)[:, :context])
    start = {}

    def uniform(name, fan_in, *shape):
        start[name] = host_random.uniform(-1, 1, shape) / math.sqrt(fan_in)

    def network(name, *widths):
        for depth, (fan_in, fan_out) in enumerate(zip(widths, widths[1:])):
            uniform(f"{name} {depth} weight", fan_in, fan_out, fan_in)
            uniform(f"{name} {depth} bias", fan_in, fan_out)

        def apply(p, values):
            for depth in range(len(widths) - 1):
                values = lib.dense(lib.relu(values) if depth else values, p[f"{name} {depth} weight"], p[f"{name} {depth} bias"])
            return values

        return apply

    def attention_block(name):
        feed_forward = network(f"{name} feed-forward", width, width)
        for role in ("query", "key", "value"):
            uniform(f"{name} {role}", width, width, width)
        for norm in ("first", "second"):
            start[f"{name} {norm} gain"], start[f"{name} {norm} shift"] = np.ones(width), np.zeros(width)

        def apply(p, **sources):
            normed = lambda norm, values: lib.layer_norm(values, p[f"{name} {norm} gain"], p[f"{name} {norm} shift"])
            projected = [lib.dense(values, p[f"{name} {role}"]) for role, values in sources.items()]
            split = [values.reshape(size, -1, heads, width // heads) for values in projected]
            mixed = normed("first", projected[0] + lib.attention(*split, width**-0.5).reshape(size, points, width))
            return normed("second", mixed + lib.relu(feed_forward(p, mixed)))

        return apply

    embed, encode = network("inputs", 1, width, width), network("pairs", 2, *[width] * 4)
    mean_head, covariance_head = network("mean", *[width] * 3, 1), network("covariance", *[width] * 3, rank + 1)
    mean_path, covariance_path = attention_block("mean"), attention_block("covariance")

    def loss(p, _key):
        queries = embed(p, x)
        keys = queries[:, :context]
        mean = mean_head(p, mean_path(p, query=queries, key=keys, value=encode(p, pairs)))
        head = covariance_head(p, covariance_path(p, query=queries, key=keys, value=keys))
        deviation, loadings = 0.1 + 0.9 * lib.softplus(head[..., :1]), head[..., 1:]
        factor = lib.cholesky(loadings @ loadings.mT / rank + deviation**2 * xp.eye(points))
        return 0.5 * (LOG_TWO_PI + (lib.solve_lower(factor, y - mean) ** 2).mean()) + xp.log(factor.diagonal(0, 1, 2)).mean()

    return loss, {name: lib.array(value) for name, value in start.items()}, 1e-3


WORKLOADS = {"dknp": dknp, "dvip": dvip, "gp": gp}
PEERS = {"pytorch": Torch, "pytorch-graph": TorchGraph, "gpytorch": GPyTorch, "jax": Jax}


def measure(workload, peer, size, seconds):
    """The mean time of a step, without the first fifth of the run, as for stochos."""
    lib = PEERS[peer]()
    call = lib.trainer(*WORKLOADS[workload](lib, int(size)))
    value, ends = call(), [time.perf_counter()]
    while len(ends) < 3 or ends[-1] - ends[0] < float(seconds):
        value = call()
        ends.append(time.perf_counter())
    if not math.isfinite(value):
        sys.exit(f"The loss of {workload} in {peer} is {value}, so its time means nothing.")
    timed = ends[len(ends) // 5 :]
    step_ms = 1000 * (timed[-1] - timed[0]) / ((len(timed) - 1) * lib.steps_per_call)
    return {"ms": step_ms, "firstStepMs": 1000 * (ends[0] - STARTED), "objective": -value, **lib.about}


if __name__ == "__main__":
    if len(sys.argv) != 5 or sys.argv[1] not in WORKLOADS or sys.argv[2] not in PEERS:
        sys.exit(f"{__doc__}\nWorkloads: {', '.join(WORKLOADS)}. Peers: {', '.join(PEERS)}.")
    print(json.dumps(measure(*sys.argv[1:])))
