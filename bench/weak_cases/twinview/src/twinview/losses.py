"""The objective."""

import torch
import torch.nn.functional as F

TEMPERATURE = 0.2  # implements: R13


# implements: R6
def contrastive(first, second, temperature=TEMPERATURE):
    logits = F.normalize(first, dim=1) @ F.normalize(second, dim=1).t() / temperature
    return F.cross_entropy(logits, torch.arange(len(first), device=first.device))


def _divergence(p_logits, q_logits):
    log_p, log_q = F.log_softmax(p_logits, -1), F.log_softmax(q_logits, -1)
    return (log_p.exp() * (log_p - log_q)).sum(-1)


# implements: R7
def distillation(student, teacher):
    return _divergence(teacher.detach(), student).mean()


def spread_penalty(z, floor=1.0):
    deviation = z.std(dim=0, unbiased=True)
    return torch.relu(floor - deviation).mean()  # implements: R8


def objective(contrast, distil, penalty, mix, strength):
    blend = mix * contrast + (1 - mix) * distil  # implements: R9
    return blend + strength * penalty  # implements: R9
