high: search
low: {search: 0.25, recharge: 0.75}
