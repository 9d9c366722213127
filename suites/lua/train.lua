-- Training for profile-guided builds: a little of everything, and none of the measured programs.
local Queue = {}
Queue.__index = Queue

function Queue.new() return setmetatable({first = 1, last = 0}, Queue) end
function Queue:push(item) self.last = self.last + 1; self[self.last] = item end
function Queue:pop()
  local item = self[self.first]
  self[self.first], self.first = nil, self.first + 1
  return item
end

local function words(count)
  return coroutine.wrap(function()
    for i = 1, count do coroutine.yield(("w%d_%s"):format(i * 31 % 997, ("x"):rep(i % 5))) end
  end)
end

local function gcd(a, b) if b == 0 then return a end return gcd(b, a % b) end

local total = 0
for _ = 1, 20 do
  local counts, queue, keys = {}, Queue.new(), {}
  for word in words(3000) do
    counts[word] = (counts[word] or 0) + 1
    queue:push({word = word, size = #word})
  end
  for word in pairs(counts) do keys[#keys + 1] = word end
  table.sort(keys, function(a, b) return a > b end)
  for item in queue.pop, queue do
    total = total + gcd(item.size * 91, tonumber(item.word:match("%d+")) + 1) + math.floor(item.size / 1.5)
  end
  total = total + #table.concat(keys, " "):gsub("_", "-")
end
print(total)
