coordctl remove partition tenants acme
