# For a Garnet with four actions. The memory has four values, all of which reach every
# state, and every action stays possible. So the table is as large as that of a
# memoryless policy on a Garnet with four times the states.

def start(state):
    return 0

def update(memory, action, reward, state):
    return (memory + action + (1 if reward > 0.5 else 0)) % 4

def act(memory, state):
    return {a: 0.4 if a == memory else 0.2 for a in actions(state)}
