# For FrozenLake 8×8. Heads right, but goes up on every third visit to the second row,
# which it counts afresh at each step. Python runs this file too.
RIGHT, UP = 2, 3

def policy(history):
    visits = len([s for s in history.states if s // 8 == 1])
    return UP if history.state // 8 == 1 and visits % 3 == 0 else RIGHT
