# The baseline returns of ICU-Sepsis. Its authors publish 0.78 for the random policy,
# 0.78 for the clinicians' and 0.88 for the optimal one.
#
# Put dynamics.npz beside this file. It is in github.com/icu-sepsis/icu-sepsis (MIT licence),
# at packages/icu_sepsis/icu_sepsis/envs/assets/dynamics.npz.
model: dynamics.npz
policy: [uniform, "dynamics.npz:expert_policy", optimal]
gamma: 1
of: j
episodes: 1e6
