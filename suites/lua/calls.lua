-- Recursion, methods, closures, and calls into the C library of the interpreter.
local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local Account = {}
Account.__index = Account
function Account:deposit(amount) self.balance = self.balance + amount end
function Account:fee() return math.max(1, self.balance // 1000 % 7) end

local function counter()
  local count = 0
  return function(step) count = count + step; return count end
end

local account, tick = setmetatable({balance = 0}, Account), counter()
for day = 1, 250000 do
  account:deposit(day % 100 - account:fee())
  tick(select(2, day, 1))
end
print(fibonacci(27), account.balance, tick(0))
