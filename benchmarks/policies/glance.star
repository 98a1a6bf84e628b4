# For FrozenLake 8×8. Heads right, but in the top two rows goes up at every fourth step
# unless the last one paid. Python runs this file too.
RIGHT, UP = 2, 3

def policy(history):
    if history.t > 0 and history.rewards[-1] <= 0 and len(history.actions) % 4 == 0:
        return UP if history.state < 16 else RIGHT
    return RIGHT
