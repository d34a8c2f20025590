from django.urls import path

from appliance.service.search import views

urlpatterns = [
    path("search/", views.search, name="search"),
    path("search/trend/", views.trend, name="trend"),
    path("search/trend.csv", views.trend_csv, name="trend-csv"),
    path("search/listen/", views.listen, name="listen"),
]
