# A web service's log, the same every time.
range(15000) as $i
| ($i * 7919 % 10007) as $r
| {time: (1700000000 + $i), status: [200, 200, 200, 304, 404, 500][$r % 6], ms: ($r / 10),
   path: "/api/v1/\(["users", "orders", "items"][$r % 3])/\($r % 50)",
   user: {id: ($r % 400), agent: "client/\($r % 9).0"}, tags: [range($r % 4) | "tag\(.)"]}
