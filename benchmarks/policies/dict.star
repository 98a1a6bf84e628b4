# For FrozenLake 8×8. Heads right, with a chance of turning that depends on the last
# action. Python runs this file too.
DOWN, RIGHT, UP = 1, 2, 3

def policy(history):
    if history.t > 0 and history.actions[-1] == RIGHT and history.state < 16:
        return {RIGHT: 0.5, UP: 0.5}
    return {RIGHT: 0.9, DOWN: 0.1}
