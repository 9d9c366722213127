-- Short-lived trees, records and strings.
local function tree(depth)
  if depth == 0 then return {} end
  return {tree(depth - 1), tree(depth - 1)}
end

local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

local nodes, bytes = 0, 0
for batch = 1, 150 do
  nodes = nodes + size(tree(9))
  local lines = {}
  for i = 1, 200 do
    local record = {id = batch * 1000 + i, name = "item" .. i}
    lines[i] = record.name .. "=" .. record.id
  end
  bytes = bytes + #table.concat(lines, "\n")
end
print(nodes, bytes)
